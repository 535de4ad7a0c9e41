name: liver
scaling: none
