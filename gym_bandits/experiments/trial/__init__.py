"""Simulated trials: what a design gains, and whether its verdict can be trusted."""
