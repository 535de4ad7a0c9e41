name: colon
baseline_scaling: ternary
relevant: all
