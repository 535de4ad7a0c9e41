name: banknote
baseline_scaling: none
