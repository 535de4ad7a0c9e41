name: prostate
scaling: ternary
