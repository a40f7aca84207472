"""Teleoperation without ROS: sessions over a link, leaders' devices, and what a leader touches."""

__all__: list[str] = []
