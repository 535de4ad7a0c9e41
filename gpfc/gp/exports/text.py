"""A tree as gpfc prints it."""

from gpfc.gp.formulas import formula as export

__all__ = ["export"]
