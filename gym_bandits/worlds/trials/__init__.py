"""Clinical trials: patient by patient, or with interim looks."""
