"""The self-contained HTML page."""

import base64
import json
from collections.abc import Iterable, Mapping

import jinja2

from gym_bandits.report.document import Report


def as_html(report: Report, images: Mapping[str, bytes], notes: Iterable[str] = ()) -> str:
    """Return the page, with the charts' PNG images inside it and any notes at its foot."""
    return _template("page.html").render(
        report=report,
        images={name: base64.b64encode(png).decode() for name, png in images.items()},
        settings=json.dumps(report.study.settings, indent=2, ensure_ascii=False),
        notes=notes,
    )


def as_fragment(report: Report) -> str:
    """Return the answer and the main tables, for a notebook."""
    return _template("notebook.html").render(report=report)


def _template(name: str) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda item: type(item).__name__
    return templates.get_template(name)
