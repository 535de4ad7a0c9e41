name: cns
scaling: ternary
