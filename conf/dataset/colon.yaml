name: colon
scaling: ternary
