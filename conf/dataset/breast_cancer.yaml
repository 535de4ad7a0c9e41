name: breast_cancer
scaling: none
