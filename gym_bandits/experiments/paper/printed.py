"""The figures that the paper prints, kept as CSV files beside this module."""

import csv
from importlib.resources import files


def printed_rows(name: str) -> list[dict[str, str]]:
    """Return the rows of one of the files."""
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))
