"""Sweeps, from a command's arguments to stored runs.

`compose` turns the `arguments` into configurations, `check_config` checks them and builds their
estimators, `plan_runs` loads the data and lists the runs, and `driver` has workers do each `run`.
"""
