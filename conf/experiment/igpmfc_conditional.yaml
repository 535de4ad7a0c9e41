# Conditional intervals against the IGPMFC paper's arms, with three kinds of missing values.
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
      missing.mechanism: mcar,mar,mnar
      arm: baseline,mean_gpmfc,mice_gpmfc,igpmfc,conditional_igpmfc
      seed: range(30)
