"""Runs the examples, and the Python in the README and the manual."""

import importlib
import re
import shutil
import subprocess

import pytest
from helpers import ROOT, python, snippets

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "CONTRIBUTING.md"]
PAGES += [ROOT / "benchmarks/README.md"]
SNIPPET = re.compile(r"```python\n(.*?)```", re.DOTALL)
OUTPUT = re.compile(r"```python\n(?:(?!```).)*```\n\n```text\n(.*?)```", re.DOTALL)


def run(source, folder):
    if re.search(r"stable_baselines3|gym_bandits\.sb3|torch|\"(ppo|a2c|dqn)", source):
        pytest.importorskip("stable_baselines3")
    script = folder / "script.py"
    script.write_text(source, encoding="utf-8")
    return python(script, cwd=folder)


def case(name, source):
    return pytest.param(source, id=name)


EXAMPLES = sorted(ROOT.glob("examples/*.py"))


@pytest.mark.slow
@pytest.mark.parametrize("source", [case(path.name, path.read_text("utf-8")) for path in EXAMPLES])
def test_example(source, tmp_path):
    assert run(source, tmp_path).strip()


WITH_CODE = [page for page in PAGES if snippets(page) and page.name != "libraries.md"]


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_CODE, ids=lambda path: path.name)
def test_snippets(page, tmp_path):
    printed = run("\n".join(snippets(page)), tmp_path)
    assert printed.strip()
    for shown in re.findall(OUTPUT, page.read_text(encoding="utf-8")):
        assert " ".join(shown.split()) in " ".join(printed.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


RELEASE = "67106c3"


def released_pages():
    """The user's manual of the last release, where its snippets have since changed."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True).stdout.decode()

    names = git("ls-tree", "-r", "--name-only", RELEASE, "README.md", "docs", "examples").split()
    for name in (name for name in names if re.fullmatch(r".*\.md|examples/.*\.py", name)):
        old = git("show", f"{RELEASE}:{name}")
        sources = [old] if name.endswith(".py") else re.findall(SNIPPET, old)
        now = (ROOT / name).read_text(encoding="utf-8") if (ROOT / name).exists() else ""
        if not all(source in now for source in sources):
            yield case(name, "\n".join(sources))


@pytest.mark.slow
@pytest.mark.parametrize("source", list(released_pages()) if shutil.which("git") else [])
def test_the_released_manual_still_runs(source, tmp_path):
    assert run(source, tmp_path).strip()


@pytest.mark.parametrize("module", ["", ".agents", ".data", ".experiments", ".report", ".worlds"])
def test_every_public_name_has_its_own_docstring(module):
    package = importlib.import_module(f"gym_bandits{module}")
    public = [getattr(package, name) for name in package.__all__]
    assert [each for each in public if callable(each) and not each.__doc__] == []
