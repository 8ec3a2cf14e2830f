"""Runs the examples, and the Python in the README and the manual."""

import re

import pytest
from helpers import ROOT, python

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("CONTRIBUTING.md")]


def snippets(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def run(source, folder):
    if re.search(r"stable_baselines3|gym_bandits\.sb3|torch|\"(ppo|a2c|dqn)", source):
        pytest.importorskip("stable_baselines3")
    script = folder / "script.py"
    script.write_text(source, encoding="utf-8")
    return python(script, cwd=folder)


@pytest.mark.slow
@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(example, tmp_path):
    assert run(example.read_text(encoding="utf-8"), tmp_path).strip()


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(snippets, PAGES)), ids=lambda path: path.name)
def test_snippets(page, tmp_path):
    assert run("\n".join(snippets(page)), tmp_path).strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
