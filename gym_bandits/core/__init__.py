"""What agents and worlds share: declarations, kernels, random streams and input checks."""
