# RobustGPFC against CDFC, and against a linear SVM on every gene.
classifiers: [svm]
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: colon,dlbcl,leukemia,cns,prostate,ovarian
      method: baseline,cdfc,robust
      cv.seed: range(3)
      seed: range(3)
