"""From a camera's pictures to parts and grasps. Nothing here knows of ROS."""

__all__: list[str] = []
