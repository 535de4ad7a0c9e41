name: ovarian
baseline_scaling: ternary
relevant: all
