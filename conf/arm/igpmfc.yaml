# @package _global_
# GPMFC in interval arithmetic, with no imputation.
defaults:
  - override /method: igpmfc

impute: none
