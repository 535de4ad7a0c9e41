# The experiment of the MultGPFC paper. The defaults are its settings and its folds.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: colon,dlbcl,leukemia,cns,prostate,ovarian
      method: baseline,gpfc,multgpfc
      seed: range(30)
