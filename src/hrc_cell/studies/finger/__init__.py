"""Runs of the soft finger: judged, checked against statics, drawn and reported."""
