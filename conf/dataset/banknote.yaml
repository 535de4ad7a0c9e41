name: banknote
baseline_scaling: none
relevant: [0, 1] # variance, skewness
