import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from helpers import contents

import gym_bandits
from gym_bandits.agents import UCB1
from gym_bandits.experiments import compare, load, save, simulate_trial

ID, SHORT = "Bandit-K5-v0", {"horizon": 30}
COMPARE = ["compare", ID, "--set", "horizon=30", "--agent", "ucb1", "--runs", "20"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    ("name", "jobs"),
    [("SIGINT", "1"), ("SIGINT", "2"), ("SIGKILL", "2")],
)
def test_an_interrupted_command_goes_on_and_ends_the_same(command, played, tmp_path, name, jobs):
    arguments = [
        "compare",
        "Bandit-Bernoulli-v0",
        "--agent",
        "thompson",
        "--runs",
        "16000",
        "--set",
        "horizon=1000",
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
    assert 0 < len(played) <= 12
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


def test_a_block_with_any_byte_damaged_is_played_again(tmp_path):
    def run():
        return compare(ID, "ucb1", {"horizon": 2}, 3, checkpoint=tmp_path)["ucb1"]

    first = run()
    (block,) = tmp_path.rglob("*.npz")
    whole = block.read_bytes()
    flipped = [
        whole[:i] + bytes([whole[i] ^ 0x55]) + whole[i + 1 :] for i in range(0, len(whole), 7)
    ]
    for damaged in [b"", whole[:300], *flipped]:
        block.write_bytes(damaged)
        again = run()
        np.testing.assert_equal((again.per_run, again.moments), (first.per_run, first.moments))


def test_partial_files_of_a_killed_run_are_removed(command, tmp_path):
    command(*COMPARE, "--out", tmp_path)
    (block,) = tmp_path.rglob("0-20.npz")
    for folder in (tmp_path, tmp_path / ".gym-bandits", block.parent):
        (folder / ".0-50.npz.123.partial").touch()
        os.utime(folder / ".0-50.npz.123.partial", (0, 0))
    (in_use := block.parent / ".50-99.npz.456.partial").touch()  # another study is writing it
    command(*COMPARE, "--out", tmp_path)
    assert list(tmp_path.rglob("*.partial")) == [in_use]


def test_blocks_of_another_measure_are_not_reused(tmp_path):
    def rejections(alpha):
        options = {"n_patients": 40, "reruns": 19, "n_runs": 30, "checkpoint": tmp_path}
        study = simulate_trial(None, [0.3, 0.6], "uniform", alpha=alpha, **options)
        return study.power("uniform").mean

    assert rejections(0.05) < rejections(0.5)
