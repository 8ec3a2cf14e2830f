"""Interrupts, reuse, folders, saved results and limits."""

import json
import os
import signal
import subprocess
import sys
import time
import tracemalloc
from functools import partial

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

import gym_bandits
from gym_bandits.agents import UCB1
from gym_bandits.core import files
from gym_bandits.experiments import archive, compare, load, save, simulate_trial
from gym_bandits.run.jobs import Job
from gym_bandits.report import report_of, write_report

ID, SHORT = "Bandit-K5-v0", {"horizon": 30}
COMPARE = ["compare", ID, "--set", "horizon=30", "--agent", "ucb1", "--runs", "20"]


@pytest.fixture
def played(monkeypatch):
    """The blocks of runs that are played in this process."""
    blocks, play = [], Job.play
    monkeypatch.setattr(
        Job, "play", lambda job, runs, *a: (blocks.append(runs), play(job, runs, *a))[1]
    )
    return blocks


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("name", "jobs"), [("SIGINT", "1"), ("SIGINT", "2"), ("SIGKILL", "2")])
def test_an_interrupted_command_goes_on_and_ends_the_same(command, played, tmp_path, name, jobs):
    arguments = [
        "compare",
        "Bandit-Bernoulli-v0",
        "--agent",
        "thompson",
        "--runs",
        "30000",
        "--set",
        "horizon=500",
        "--out",
    ]
    process = subprocess.Popen(
        [sys.executable, "-m", "gym_bandits", *arguments, tmp_path / "a", "--jobs", jobs],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while len(list(tmp_path.rglob("*0.npz"))) < 4 and process.poll() is None:
        time.sleep(0.01)
    os.killpg(process.pid, getattr(signal, name))
    _, printed = process.communicate(timeout=60)
    assert process.returncode != 0
    if name == "SIGINT":
        assert printed == "interrupted: the same command goes on from here\n"
    command(*arguments, tmp_path / "a", "--jobs", "1")
    assert 0 < len(played) <= 26
    command(*arguments, tmp_path / "b", "--jobs", "1")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_more_runs_compute_only_the_new_ones(command, played, tmp_path):
    for runs in (100, 1200, 1200):
        command(*COMPARE[:-1], runs, "--out", tmp_path)
    assert played == [range(100), range(100, 1000), range(1000, 1200)]
    grown, fresh = load(tmp_path)["ucb1"], compare(ID, "ucb1", SHORT, 1200)["ucb1"]
    np.testing.assert_equal(grown.per_run, fresh.per_run)
    assert grown.moments == pytest.approx(fresh.moments, rel=1e-12, abs=1e-12)


def test_other_settings_versions_and_users_code_reuse_nothing(played, tmp_path, monkeypatch):
    def is_played(agents="ucb1", env_kwargs=SHORT, **options):
        played.clear()
        compare(ID, agents, env_kwargs, n_runs=5, checkpoint=tmp_path, **options)
        return bool(played)

    assert [is_played(), is_played(), is_played({"another label": "ucb1"})] == [True, False, False]
    assert is_played("ucb1:scale=2")
    assert is_played(env_kwargs={**SHORT, "sigma": 1})
    assert is_played(seed=1)
    assert is_played(curve_points=3)
    assert [is_played({"mine": UCB1}), is_played({"mine": UCB1})] == [True, True]
    monkeypatch.setattr(gym_bandits, "__version__", "9.9")
    assert is_played()


def test_long_series_of_means_are_told_apart(played, tmp_path):
    for best in (30, 31):
        means = pd.Series(np.arange(70) == best, dtype=float)
        save(
            compare(ID, "ucb1", {"means": means, **SHORT}, 2, checkpoint=tmp_path),
            tmp_path / str(best),
        )
    assert len(played) == 2


def test_another_result_under_the_same_label_is_not_replaced(tmp_path):
    first, second = (compare(ID, {"mine": partial(UCB1, scale=s)}, SHORT, 3) for s in (0, 1))
    for _ in range(2):
        write_report(report_of(first), tmp_path)
    with pytest.raises(FileExistsError):
        write_report(report_of(second), tmp_path)


def test_a_damaged_block_is_played_again(tmp_path):
    first = compare(ID, "ucb1", SHORT, 5, checkpoint=tmp_path)["ucb1"]
    (block,) = tmp_path.rglob("*.npz")
    block.write_bytes(block.read_bytes()[:300])
    np.testing.assert_equal(
        compare(ID, "ucb1", SHORT, 5, checkpoint=tmp_path)["ucb1"].per_run, first.per_run
    )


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


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("the disk is full")

    files.write_atomically(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        files.write_atomically(tmp_path / "a", b"new")
    assert contents(tmp_path) == {"a": b"old"}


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


def test_saving_and_loading_from_python(tmp_path, monkeypatch):
    study = compare(ID, ["ucb1", "softmax"], SHORT, 7)
    save(study, tmp_path / "s.npz")
    loaded = load(tmp_path / "s.npz")
    assert (type(loaded), loaded.settings) == (type(study), study.settings)
    np.testing.assert_equal(loaded["softmax"].curve("regret"), study["softmax"].curve("regret"))
    with pytest.raises(FileExistsError):
        save(study, tmp_path / "s.npz")
    with pytest.raises(FileExistsError):
        write_report(report_of(study), tmp_path)
    with monkeypatch.context() as newer:
        newer.setattr(archive, "VERSION", 2)
        save(study, tmp_path / "s.npz", overwrite=True)
    with pytest.raises(ValueError, match=r"version 2.*upgrade"):
        load(tmp_path / "s.npz")
    with pytest.raises(ValueError, match="not a whole saved study"):
        load(__file__)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/stored/studies-1/*.npz")), ids=lambda p: p.stem
)
def test_studies_of_format_1_open_and_redraw(path, tmp_path):
    study = load(path)
    write_report(report_of(study), tmp_path)
    assert study.kind == path.stem
    assert json.loads((tmp_path / "results.json").read_text())["tables"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: gym.make(ID, n_arms=10**8),
        lambda: gym.make(ID, horizon=10**12),
        lambda: gym.make_vec(ID, 10**9),
        lambda: gym.make_vec(ID, 10**6, n_arms=10**4),
        lambda: gym.make_vec("ClinicalTrial-Inpatient-v0", 10**6),
        lambda: UCB1(10**4, n_runs=10**6),
        lambda: compare(ID, "ucb1", n_runs=10**9),
        lambda: simulate_trial(n_runs=10**6),
    ],
)
def test_past_a_limit_nothing_is_allocated(call):
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"\d,000"):
        call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50 * 2**20


def test_the_input_file_is_never_replaced(refusal, tmp_path):
    (counts := tmp_path / "variants.csv").write_text(text := "name,users,clicks\nA,9,1\nB,9,2\n")
    assert "would replace" in refusal("ab", counts, "--runs", "5", "--out", tmp_path, "--overwrite")
    assert counts.read_text() == text
