"""Mechanisms other than the cell's arms. Each subpackage has its own public names."""
