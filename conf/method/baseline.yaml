# All features, and no search.
name: baseline
scaling: ${dataset.baseline_scaling}
