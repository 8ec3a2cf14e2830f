"""The report on designs with interim looks."""
