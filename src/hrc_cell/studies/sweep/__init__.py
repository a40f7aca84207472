"""Many simulated runs of a scenario or a cell, with other settings. See `hrc sim sweep`."""
