"""Plays agents in worlds: specs, the loop, scoring, workers and the result store."""
