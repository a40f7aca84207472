"""The two ends of a teleoperation link, which stay passive whatever the link does to packets."""
