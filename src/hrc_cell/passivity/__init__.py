"""Blocks that make no energy when they are sampled, after Borghesan's thesis of 2008."""

__all__: list[str] = []
