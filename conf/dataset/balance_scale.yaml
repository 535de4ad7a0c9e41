name: balance_scale
scaling: none
