"""From boxes and depth to poses and grasps."""
