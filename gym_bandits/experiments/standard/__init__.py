"""The standard suite: one score for any agent on each of some fixed tasks."""
