name: iris
baseline_scaling: none
relevant: [2, 3] # petallength, petalwidth
