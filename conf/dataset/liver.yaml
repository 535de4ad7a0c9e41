name: liver
baseline_scaling: none
