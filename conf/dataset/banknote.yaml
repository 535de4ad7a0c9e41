name: banknote
scaling: none
