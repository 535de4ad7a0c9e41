"""Fitness measures: each maps a batch of individuals' outputs to one number apiece."""
