name: liver
baseline_scaling: none
relevant: [4] # gammagt
