# @package _global_
# The classifiers deal with the gaps themselves.
defaults:
  - override /method: baseline

impute: none
