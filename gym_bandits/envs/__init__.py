"""The worlds, and the two Gymnasium envs that serve any of them: single and vector."""
