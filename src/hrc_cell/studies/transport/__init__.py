"""Runs of the mobile robots: random scenes, and the record and report of a run."""
