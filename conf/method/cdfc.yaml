# Any parameter of the estimator can be set here. `--cfg job` shows them all.
name: cdfc
_target_: gpfc.CDFC
