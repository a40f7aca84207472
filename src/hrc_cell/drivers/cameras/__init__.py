"""Cameras that we read ourselves, each in a process of its own."""
