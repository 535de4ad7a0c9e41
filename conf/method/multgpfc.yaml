# Any parameter of the estimator can be set here. `--cfg job` shows them all.
name: multgpfc
_target_: gpfc.MultGPFC
