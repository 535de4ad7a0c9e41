name: dlbcl
scaling: ternary
