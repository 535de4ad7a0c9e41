name: dlbcl
baseline_scaling: ternary
relevant: all
