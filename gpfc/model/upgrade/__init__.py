"""Bringing what earlier versions stored up to date as it is read. No other code knows of them.

`documents` upgrades a model file, and `pickles` a pickled estimator. `moved_modules` lets Python
find the classes that such a pickle names.
"""
