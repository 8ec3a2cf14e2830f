import csv
import json
import re

import pytest

from gym_bandits import ENVS
from gym_bandits.agents import AGENTS
from gym_bandits.experiments import compare
from gym_bandits.report.palette import Palette

COMPARE = ["compare", "Bandit-K5-v0", "--set", "horizon=50", "--runs", "40"]


def test_list_names_every_env_and_agent(command):
    printed = command("list")
    assert all(name in printed for name in [*ENVS, *AGENTS])
    assert [row["id"] for row in json.loads(command("list", "--json"))["envs"]] == list(ENVS)


def test_json_holds_what_python_gives(command):
    printed = json.loads(command(*COMPARE, "--agent", "ucb1", "--seed", "3", "--json"))
    expected = compare("Bandit-K5-v0", "ucb1", {"horizon": 50}, 40, 3)["ucb1"].estimate()
    (row,) = printed["tables"]["summary"]
    assert (row["total_regret"], row["total_regret_error"]) == pytest.approx(expected[:2])
    assert printed["settings"]["env_kwargs"] == {"horizon": 50}
    assert "numba" in printed["versions"]


def test_out_holds_a_self_contained_page_figures_and_tidy_csvs(command, tmp_path):
    printed = command(*COMPARE, "--agent", "ucb1", "--agent", "uniform", "--out", tmp_path)
    assert "ucb1 has the least total regret" in printed
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("has the least total regret") < page.index("<table")
    assert re.findall(r'(?:src|href)="(?!#)(.{5})', page) == ["data:"] * 2
    assert (tmp_path / "regret.png").read_bytes().startswith(b"\x89PNG")
    with (tmp_path / "curves.csv").open(encoding="utf-8") as file:
        assert len(list(csv.DictReader(file))) == 2 * 50


def test_one_run_has_no_error_and_no_nan(command, tmp_path):
    printed = command(*COMPARE[:-1], "1", "--out", tmp_path)
    assert "± ?" in printed
    assert "cannot tell" in printed
    assert "NaN" not in (tmp_path / "results.json").read_text()


@pytest.mark.slow
def test_paper_writes_its_report(command, tmp_path):
    assert "differs: unknown" in command("paper", "--runs", "20", "--verbose", "--out", tmp_path)
    assert len((tmp_path / "benchmark.csv").read_text(encoding="utf-8").splitlines()) == 73


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["compare", "Nope-v0"], "Nope-v0"),
        (["compare"], "ENV"),
        ([*COMPARE, "--agent", "nope"], "ucb1"),
        ([*COMPARE, "--set", "sigma"], "key=value"),
        ([*COMPARE, "--set", "sigma=\x1b[31m"], "\\x1b"),
        ([*COMPARE, "--jobs", "0"], "jobs"),
        (["paper", "--runs", "many"], "--runs"),
        (["paper", "--fast"], "--fast"),
    ],
)
def test_an_error_is_one_line(refusal, arguments, named):
    assert named in refusal(*arguments)


def test_an_agent_keeps_its_colour_and_variants_get_their_own():
    labels = ["softmax:temperature=1", "ucb1", "softmax:temperature=2", "mine", "ucb1:floor=0.1"]
    palette = Palette(labels)
    assert palette.colour("ucb1") == Palette(["ucb1"]).colour("ucb1")
    assert len({palette.colour(label) for label in labels[:4]}) == 4
    assert [palette.is_dashed(label) for label in labels] == [False] * 4 + [True]
