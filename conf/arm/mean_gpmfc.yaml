# @package _global_
# GPMFC, once the training means fill the gaps.
defaults:
  - override /method: gpmfc

impute: mean
