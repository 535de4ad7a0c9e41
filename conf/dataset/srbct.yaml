name: srbct
baseline_scaling: ternary
relevant: all
