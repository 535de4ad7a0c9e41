defaults:
  - _self_
  - dataset: srbct
  - method: multgpfc
  - arm: null # a method with its imputation
  - cluster: local

seed: 0 # seeds the search, the gaps of missing.rate, and the shuffle of permute_labels
cv:
  folds: 10
  seed: 0 # 0 gives the MultGPFC paper's folds
  only: all # or a list of folds, such as [0,1]
classifiers: [knn, nb, c45] # also svm, and with Weka cart, reptree and bftree
missing:
  rate: 0 # the share of values to remove
  features: ${dataset.relevant} # or all, or a list of columns counted from 0
impute: none # or mean, or mice
permute_labels: false # true is a chance-level control
output: results
