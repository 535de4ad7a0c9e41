"""Data sets, scaling and folds."""
