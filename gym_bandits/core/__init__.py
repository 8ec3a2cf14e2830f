"""The leaf that envs and agents share: random streams, kernels' helpers and input checks."""
