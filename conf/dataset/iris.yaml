name: iris
baseline_scaling: none
