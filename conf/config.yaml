defaults:
  - _self_
  - dataset: srbct
  - method: multgpfc
  - cluster: local

seed: 0 # seeds the search, and the shuffle of permute_labels
cv:
  folds: 10
  seed: 0 # 0 gives the MultGPFC paper's folds
  only: all # or a list of folds, such as [0,1]
classifiers: [knn, nb, c45] # also svm
permute_labels: false # true is a chance-level control
output: results
