"""Trials with interim looks: calibrating and simulating their designs."""
