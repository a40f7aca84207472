"""The cases of `hrc puppet`, and the table, plot and film of each."""

__all__: list[str] = []
