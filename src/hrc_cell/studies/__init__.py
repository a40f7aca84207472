"""Studies that need no robot. Each subpackage has its own public names."""
