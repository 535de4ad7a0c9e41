# Any parameter of the estimator can be set here. `--cfg job` shows them all.
name: robust
_target_: gpfc.RobustGPFC
