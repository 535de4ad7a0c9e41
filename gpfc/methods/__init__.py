"""The scikit-learn estimators, and the models that they fit."""
