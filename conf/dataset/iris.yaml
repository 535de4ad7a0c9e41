name: iris
scaling: none
