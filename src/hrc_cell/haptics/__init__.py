"""Touch without ROS: replay of recorded forces, cues, lessons, and the guard that they pass."""

__all__: list[str] = []
