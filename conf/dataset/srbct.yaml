name: srbct
scaling: ternary
