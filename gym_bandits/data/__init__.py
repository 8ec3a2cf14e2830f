"""Reads the tables that users bring."""

from gym_bandits.data.records import read_records

__all__ = ["read_records"]
