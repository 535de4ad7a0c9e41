# @package _global_
# GPMFC, once chained regressions fill the gaps.
defaults:
  - override /method: gpmfc

impute: mice
