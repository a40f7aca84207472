"""Calibration of a camera: its lens, its pose, and the map from its pixels to a plane."""

__all__: list[str] = []
