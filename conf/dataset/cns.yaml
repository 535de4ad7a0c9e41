name: cns
baseline_scaling: ternary
relevant: all
