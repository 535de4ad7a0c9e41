name: leukemia
scaling: ternary
