# Any parameter of the estimator can be set here. `--cfg job` shows them all.
name: igpmfc
_target_: gpfc.IGPMFC
