"""The installed package, away from the checkout."""

import json
import os

import pytest
from helpers import ROOT, python, snippets

pytestmark = pytest.mark.slow
OFFLINE = ["--quiet", "--no-deps", "--no-build-isolation"]


def run_installed(site, cwd, *arguments, **environment):
    """Return the tables of a command, which also writes its page."""
    options = {"cwd": cwd, "env": {**os.environ, "PYTHONPATH": str(site), **environment}}
    found = python("-c", "import agents, gym_bandits as g; print(agents, g)", **options)
    assert found.count(str(site)) == 2
    arguments += ("--runs", "5", "--jobs", "1", "--out", "out", "--json")
    printed = python(site / "bin" / "gym-bandits", *arguments, **options)
    assert (cwd / "out" / "report.html").exists()
    return json.loads(printed)["tables"]


def test_a_wheel_runs_with_no_writable_cache(tmp_path):
    site = tmp_path / "site"
    python("-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT)
    python(
        "-m", "pip", "install", *OFFLINE, "--no-compile", "--target", site, *tmp_path.glob("*.whl")
    )
    # A file where each cache folder would go: unlike permissions, that stops root too.
    for folder in [tmp_path, *(path.parent for path in site.rglob("__init__.py"))]:
        (folder / "__pycache__").touch()
    blocked = str(tmp_path / "__pycache__")
    homeless = {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": ""}
    assert len(run_installed(site, tmp_path, "paper", **homeless)["benchmark"]) == 72
    (tmp_path / "mine.py").write_text(
        snippets(ROOT / "docs/own-agents.md")[0].partition("results")[0]
    )
    mine = "suite", "--agent", "mine.Greedy", "--task", "plain", "--overwrite"
    assert run_installed(site, tmp_path, *mine, **homeless)["scores"][0]["score"] > 0.5


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_an_install_from_a_git_url_runs(tmp_path):
    python("-m", "pip", "install", *OFFLINE, "--target", tmp_path / "site", f"git+{ROOT.as_uri()}")
    assert len(run_installed(tmp_path / "site", tmp_path, "paper")["benchmark"]) == 72


def test_another_distributions_agents_package_is_left_alone(tmp_path):
    python("-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT)
    python("-m", "venv", "--without-pip", tmp_path / "venv")
    (site,) = tmp_path.glob("venv/**/site-packages")
    (site / "agents").mkdir()
    (site / "agents" / "__init__.py").write_text("WHOSE = 'theirs'")
    pip = ["-m", "pip", "--python", tmp_path / "venv"]
    found = [
        "-I",
        "-S",
        "-c",
        f"import sys; sys.path[:0] = [{str(site)!r}]; import agents; print(agents.WHOSE)",
    ]
    python(*pip, "install", *OFFLINE, *tmp_path.glob("*.whl"))
    assert (site / "agents.py").exists()
    assert python(*found) == "theirs\n"
    python(*pip, "uninstall", "--yes", "gymnasium-bandits")
    assert not (site / "agents.py").exists()
    assert python(*found) == "theirs\n"
