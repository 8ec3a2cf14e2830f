"""Runs the manual's examples, and rewrites their outputs and figures.

It takes the pages as arguments, and by default does all. A figure ``figures/a-b.png`` is the
file ``a/b.png`` that the page's code writes.
"""

import contextlib
import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
FROM_BENCHMARKS = ("meta_rl.png",)  # too slow to draw here
EXAMPLE = re.compile(
    r"```(python|sh)\n((?:(?!```).)*)```\n(?:\n```text\n((?:(?!```).)*)```\n)?(?=(\n!\[)?)",
    re.DOTALL,
)


def refresh(page: Path) -> None:
    """Run a page's code in the working folder."""
    namespace = {"__name__": "__main__"}

    def run(example: re.Match[str]) -> str:
        language, code, old, has_figure = example.groups()
        if language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, namespace)
            output = printed.getvalue()
        elif old is not None or has_figure:
            whole = subprocess.check_output(code, shell=True, text=True)
            output = "\n\n".join(whole.split("\n\n")[: (old or "").count("\n\n") + 1])
        if old is None:
            return example[0]
        lines = "\n".join(line.rstrip() for line in output.rstrip().splitlines())
        return f"```{language}\n{code}```\n\n```text\n{lines}\n```\n"

    text = EXAMPLE.sub(run, page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")
    for name in re.findall(r"figures/([\w-]+\.png)", text):
        if name not in FROM_BENCHMARKS:
            shutil.copy(name.replace("-", "/"), DOCS / "figures" / name)


if __name__ == "__main__":
    pages = [Path(name).resolve() for name in sys.argv[1:]]
    for page in pages or [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]:
        if page.name == "libraries.md":  # it shows no output, and needs other libraries
            continue
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            shutil.copytree(DOCS.parent / "examples", "examples")
            refresh(page)
