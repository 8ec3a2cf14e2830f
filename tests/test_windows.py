"""What differs on Windows, imitated."""

import io

import gymnasium as gym
import numpy as np
import pytest
from helpers import episode

from gym_bandits.agents import UCB1
from gym_bandits.experiments import compare
from gym_bandits.report import print_report, report_of


@pytest.mark.parametrize("env_id", ["Bandit-Switching-v0", "Bandit-K2-v0"])
def test_integers_that_have_32_bits_by_default(env_id, monkeypatch):
    def narrow(make):
        def made(*arguments, **options):
            values = make(*arguments, **options)
            asks = "dtype" in options or np.int64 in [x for x in arguments if isinstance(x, type)]
            is_default = values.dtype == np.int64 and not isinstance(arguments[0], np.ndarray)
            return values.astype(np.int32) if is_default and not asks else values

        return made

    def play():
        env = gym.make(env_id, horizon=20)
        arms, _ = episode(env, UCB1(env.unwrapped.n_arms, seed=0))
        return arms.tolist(), compare(env_id, "ucb1", {"horizon": 20}, 2)["ucb1"].per_run

    expected = play()
    for name in ("array", "arange"):
        monkeypatch.setattr(np, name, narrow(getattr(np, name)))
    np.testing.assert_equal(play(), expected)


def test_a_console_that_lacks_some_characters(monkeypatch):
    report = report_of(compare("Bandit-K2-v0", {"σ": "ucb1", "é": "uniform"}, {"horizon": 9}, 2))
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", console)
    print_report(report, verbose=True)
    printed = console.buffer.getvalue().decode("cp1252")
    assert r"\u03c3" in printed
    assert "é" in printed
