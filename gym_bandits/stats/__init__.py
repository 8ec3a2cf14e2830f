"""Pure statistical functions: estimates, tests and chances of being best."""
