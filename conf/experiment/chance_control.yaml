# With shuffled labels, an honest protocol scores a balanced accuracy near 50%.
defaults:
  - override /dataset: colon

permute_labels: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(20)
