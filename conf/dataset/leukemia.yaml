name: leukemia
baseline_scaling: ternary
relevant: all
