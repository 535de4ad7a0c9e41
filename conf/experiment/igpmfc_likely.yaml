# The study of the IGPMFC paper, as its authors probably ran it. `baseline` is that of igpmfc_paper.
missing:
  rate: 0.1
method:
  purity: entropy
  coverage: 0.99
  divisor_spanning_zero: reject
classifiers: [c45, cart, reptree, bftree]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: balance_scale,banknote,breast_cancer,iris,liver
      arm: baseline,mean_gpmfc,mice_draws_gpmfc,igpmfc
      seed: range(30)
