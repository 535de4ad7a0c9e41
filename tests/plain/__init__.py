"""Plain versions of the compiled kernels, written from the definitions with no care for speed."""
