name: ovarian
scaling: ternary
