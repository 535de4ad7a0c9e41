name: prostate
baseline_scaling: ternary
relevant: all
