# Any parameter of the estimator can be set here. `--cfg job` shows them all.
name: gpmfc
_target_: gpfc.GPMFC
