# The study of the IGPMFC paper. Without Weka it is scored with c45 alone.
missing:
  rate: 0.1
method:
  purity: entropy
classifiers: [c45, cart, reptree, bftree]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: balance_scale,banknote,breast_cancer,iris,liver
      arm: baseline,mean_gpmfc,mice_gpmfc,igpmfc
      seed: range(30)
