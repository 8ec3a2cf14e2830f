"""A report as files: the page, its figures, tidy CSVs and JSON."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from gym_bandits.core import checks
from gym_bandits.report import fonts
from gym_bandits.report.document import Chart, Data, Report, Table, tidy
from gym_bandits.report.figures import FORMATS, render
from gym_bandits.report.page import as_html
from gym_bandits.run import archive


def as_json(report: Report) -> str:
    """Return the settings, versions, answer and tables."""
    study = report.study
    tables = {item.name: item.records() for item in report.items() if isinstance(item, Table)}
    content = {
        "format": archive.FORMAT,
        "version": archive.VERSION,
        "kind": study.kind,
        "settings": study.settings,
        "versions": study.versions,
        "answer": list(report.answer),
        **report.values,
        "tables": tables,
    }
    return json.dumps(content, indent=1, allow_nan=False) + "\n"


def as_csv(keys: Iterable[str], rows: Iterable[Sequence[Any]]) -> bytes:
    """Return a CSV in which no text can be taken for a spreadsheet formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, keys))
    writer.writerows([_inert(tidy(value)) for value in row] for row in rows)
    return text.getvalue().encode("utf-8")


def _inert(value: Any) -> Any:
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def report_files(report: Report, figure_format: str = "png") -> dict[str, bytes]:
    """Return the content of each file by name."""
    checks.one_of("the figures' format", figure_format, FORMATS)
    files, images, notes = {}, {}, set()
    for item in report.items():
        if isinstance(item, Chart):
            drawn, has_fonts = render(item, dict.fromkeys(["png", figure_format]))
            images[item.name] = drawn["png"]
            files[f"{item.name}.{figure_format}"] = drawn[figure_format]
            notes |= set() if has_fonts else {fonts.MISSING}
        elif isinstance(item, Table) and (records := item.records()):
            files[f"{item.name}.csv"] = as_csv(records[0], [list(r.values()) for r in records])
        elif isinstance(item, Data):
            files[f"{item.name}.csv"] = as_csv(item.keys, item.rows())
    files["report.html"] = as_html(report, images, notes).encode("utf-8")
    files["results.json"] = as_json(report).encode("utf-8")
    return files
