"""Loose parts and what grips them: a physics of their own, beside that of the arms."""
