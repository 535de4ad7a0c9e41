# Any parameter of the estimator can be set here. `--cfg job` shows them all.
name: gpfc
_target_: gpfc.GPFC
