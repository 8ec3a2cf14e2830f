"""Prints a report's answer and tables."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from gym_bandits.core.text import printable
from gym_bandits.report.document import Note, Report, Table

_PROSE_WIDTH = 100


def plain_console() -> Console:
    """Return a console that reads no markup, and folds no table when it writes to a file."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 250
    return console


def print_report(report: Report, verbose: bool = False) -> None:
    """Print a report's answer and main tables, or with ``verbose`` all of its text and tables."""
    console, is_whole = plain_console(), True

    def say(text: str, style: str = "", end: str = "\n") -> None:
        for line in Text(printable(text)).wrap(console, min(console.width, _PROSE_WIDTH)):
            console.print(line.plain.rstrip(), style=style)
        console.print(end=end)

    say(report.title, "bold")
    for paragraph in report.answer:
        if paragraph != report.last_line:
            say(paragraph)
    for section in report.sections:
        items = [item for item in section.items if isinstance(item, str | Note | Table)]
        shown = [item for item in items if verbose or isinstance(item, str) or not item.detail]
        is_whole &= len(shown) == len(items)
        if shown and verbose:
            say(section.heading, "bold underline")
        for item in shown:
            if isinstance(item, Table):
                say(item.caption, "italic", end="")
                console.print(rich_table(item, verbose), "")
            else:
                say(item if isinstance(item, str) else item.text)
    if not is_whole:
        say("--verbose prints the details, and --out DIR writes a report with figures.", "dim", "")
    if report.last_line:
        console.print(printable(report.last_line), soft_wrap=True)


def rich_table(table: Table, verbose: bool = False) -> RichTable:
    """Return a table whose cells are shown whole and as plain text."""
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    kept = {i: column for i, column in enumerate(table.columns) if verbose or not column.detail}
    texts = {i: [printable(kept[i].text(row[i])) for row in table.rows] for i in kept}
    for i, column in kept.items():
        header = printable(column.header)
        shown.add_column(
            Text(header),
            justify="left" if table.is_text(i) else "right",
            overflow="fold",
            max_width=min(max(10, *map(len, texts[i] + header.split())), 60),  # long ones wrap
        )
    for row in zip(*texts.values(), strict=True):
        shown.add_row(*map(Text, row))
    return shown
