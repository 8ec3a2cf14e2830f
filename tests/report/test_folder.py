import json
from functools import partial

import pytest
from helpers import contents

from gym_bandits.agents import UCB1
from gym_bandits.experiments import compare
from gym_bandits.report import report_of, write_report

ID, SHORT = "Bandit-K5-v0", {"horizon": 30}
COMPARE = ["compare", ID, "--set", "horizon=30", "--agent", "ucb1", "--runs", "20"]


def test_another_result_under_the_same_label_is_not_replaced(tmp_path):
    first, second = (compare(ID, {"mine": partial(UCB1, scale=s)}, SHORT, 3) for s in (0, 1))
    for _ in range(2):
        write_report(report_of(first), tmp_path)
    with pytest.raises(FileExistsError):
        write_report(report_of(second), tmp_path)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (["--seed", "1"], "other settings"),
        (["--agent", "softmax"], "other settings"),
        (["--runs", "10"], "more runs"),
    ],
)
def test_another_result_is_never_replaced_unasked(
    command, refusal, played, tmp_path, change, reason
):
    command(*COMPARE, "--out", tmp_path)
    before = contents(tmp_path)
    assert reason in refusal(*COMPARE, *change, "--out", tmp_path)
    assert (contents(tmp_path), len(played)) == (before, 1)


def test_users_files_are_never_replaced_unasked(command, refusal, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "files of your own" in refusal(*COMPARE, "--out", tmp_path)
    command(*COMPARE, "--out", tmp_path, "--overwrite")
    command(*COMPARE, "--out", tmp_path)
    (tmp_path / "summary.csv").write_text("edited")
    assert "you changed" in refusal(*COMPARE, "--out", tmp_path)
    assert "you changed" in refusal("report", tmp_path)
    command("ab", "--rates", "0.1,0.2", "--runs", "5", "--out", tmp_path, "--overwrite")
    assert [(tmp_path / name).read_text() for name in ("notes.txt", "summary.csv")] == [
        "mine",
        "edited",
    ]
    assert not (tmp_path / "regret.png").exists()


def test_a_mistake_leaves_no_folder_behind(refusal, tmp_path):
    refusal(*COMPARE, "--agent", "typo", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_unwritable_folder_is_reported_before_the_work(refusal, played, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot write to" in refusal(*COMPARE, "--out", tmp_path / "file" / "out")
    assert played == []


@pytest.mark.parametrize(
    "arguments",
    [
        COMPARE,
        ["tune", *COMPARE[1:]],
        ["trial", "--cohort", "inpatient", "--agent", "ucb1", "--patients", "20", "--runs", "5"],
        ["ab", "--rates", "0.1,0.2", "--runs", "5"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_report_is_redrawn_without_rerunning(command, played, tmp_path, arguments):
    printed, before = command(*arguments, "--out", tmp_path), contents(tmp_path)
    assert json.loads(before["results.json"])["version"] == 1
    played.clear()
    (tmp_path / "report.html").unlink()
    assert command("report", tmp_path) == printed
    assert (contents(tmp_path), played) == (before, [])


def test_the_input_file_is_never_replaced(refusal, tmp_path):
    (counts := tmp_path / "variants.csv").write_text(text := "name,users,clicks\nA,9,1\nB,9,2\n")
    assert "would replace" in refusal("ab", counts, "--runs", "5", "--out", tmp_path, "--overwrite")
    assert counts.read_text() == text


def test_a_users_file_beside_blocks_is_refused_before_the_work(command, refusal, played, tmp_path):
    (tmp_path / ".gym-bandits").mkdir()
    (tmp_path / "summary.csv").write_text("mine")
    assert "summary.csv" in refusal(*COMPARE, "--out", tmp_path)
    assert played == []
    (tmp_path / "summary.csv").rename(tmp_path / "notes.txt")
    command(*COMPARE, "--out", tmp_path)


def test_a_logarithmic_axis_has_plain_labels(command, tmp_path):
    options = ["--agent", "ucb1", "--runs", "2", "--curve-steps", "log", "--format", "svg"]
    command("compare", "Bandit-K2-v0", *options, "--out", tmp_path)
    assert "mathdefault" not in (tmp_path / "regret.svg").read_text(encoding="utf-8")
