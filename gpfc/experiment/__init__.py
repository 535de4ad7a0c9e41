"""Planning runs, executing them and scoring them."""
