"""What results keep, and sweeps."""

import json

import numpy as np
import pytest
from helpers import near

from gym_bandits.experiments import compare, load, save, sweep
from gym_bandits.run import jobs
from gym_bandits.stats.lower_bound import lai_robbins

ID = "Bandit-K5-v0"


def test_pulls_and_true_means_give_the_regret():
    result = compare(ID, "softmax", {"horizon": 200}, 30)["softmax"]
    gaps = result.true_means.max(axis=1, keepdims=True) - result.true_means
    assert (result.pulls_per_arm * gaps).sum(axis=1) == pytest.approx(result.total_regret)
    assert (result.simple_regret[:, None] == gaps).any(axis=1).all()


def test_simple_regret_is_that_of_the_best_observed_arm():
    class InTurn:
        def __init__(self, n_arms, seed):
            self.t = 0

        def act(self, obs):
            return self.t % 2

        def update(self, arm, reward, info):
            self.t += 1

    class Stubborn(InTurn):
        def recommend(self):
            return 0

    agents = {"in turn": InTurn, "stubborn": Stubborn, "ucb1": "ucb1"}
    results = compare(ID, agents, {"means": [0, 1], "sigma": 1, "horizon": 2}, 1000)
    assert near(results["in turn"].simple_regret, 0.23975)  # Φ(−1/√2)
    assert near(results["ucb1"].simple_regret, 0.23975)
    assert results["stubborn"].simple_regret.all()


def test_a_study_too_large_to_keep_arms_still_runs(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_BY_ARM", 10)
    result = compare(ID, "ucb1", {"horizon": 5}, 3)["ucb1"]
    with pytest.raises(ValueError, match="too many runs and arms"):
        _ = result.pulls_per_arm


@pytest.mark.parametrize("steps", ["log", [1, 7, 300]])
def test_curves_at_other_steps_are_points_of_the_full_curve(steps):
    full = compare(ID, "ucb1", n_runs=20)["ucb1"]
    part = compare(ID, "ucb1", n_runs=20, curve_points=30, curve_steps=steps, quantiles=True)[
        "ucb1"
    ]
    pulls, mean, _ = part.curve("cumulative_regret")
    assert pulls.tolist() == steps or (pulls[:2].tolist(), pulls[-1]) == ([1, 2], 1000)
    assert mean == pytest.approx(full.curve("cumulative_regret").mean[pulls - 1])
    assert part.per_run["cumulative_regret"].mean(axis=0) == pytest.approx(mean)
    if steps == "log":
        assert part.quantiles("cumulative_regret", 0.5)[-1] == np.median(full.total_regret)


def test_lai_and_robbins_bound():
    t = np.array([1, 1000])
    assert lai_robbins(np.array([[0, 1, 1.0]]), np.full(3, 2.0), t) == pytest.approx(8 * np.log(t))
    kl = 0.5 * np.log(0.5 / 0.6) + 0.5 * np.log(0.5 / 0.4)
    assert lai_robbins(np.array([[0.5, 0.6]]), None, t) == pytest.approx(0.1 / kl * np.log(t))


def test_a_sweep_is_a_comparison_at_each_setting(tmp_path):
    grid = {"sigma": [1, 0.1], "n_arms": [2, 3]}
    save(sweep(ID, ["ucb1", "softmax"], grid, {"horizon": 50}, 8), tmp_path / "s.npz")
    study = load(tmp_path / "s.npz")
    alone = compare(ID, "ucb1", {"horizon": 50, "sigma": 0.1, "n_arms": 3}, 8)["ucb1"].total_regret
    assert np.array_equal(study.at(sigma=0.1, n_arms=3)["ucb1"].total_regret, alone)
    frame = study.to_frame().query("sigma == 0.1 and n_arms == 3 and agent == 'ucb1'")
    assert np.array_equal(frame["total_regret"], alone)
    with pytest.raises(ValueError, match="both set and swept"):
        sweep(ID, "ucb1", grid, {"sigma": 1})


@pytest.mark.parametrize(("format", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_the_command_sweeps_and_writes_vector_figures(command, tmp_path, format, start):
    arguments = [
        "compare",
        ID,
        "--agent=ucb1",
        "--sweep",
        "sigma=0.01,0.1,1",
        "--horizon=50",
        "--json",
    ]
    for runs in (5, 9):  # a study may grow in its own folder
        printed = command(*arguments, "--runs", runs, "--format", format, "--out", tmp_path)
    assert [row["sigma"] for row in json.loads(printed)["tables"]["sweep"]] == [0.01, 0.1, 1]
    assert (tmp_path / f"sweep.{format}").read_bytes().startswith(start)


def test_points_that_do_not_divide_the_horizon_are_rounded_up():
    result = compare("Bandit-K2-v0", "uniform", {"horizon": 10}, 2, curve_points=3)["uniform"]
    assert result.pulls.tolist() == [4, 7, 10]


def test_a_sweep_plays_the_runs_of_its_seed():
    swept = sweep("Bandit-K2-v0", "ucb1", {"horizon": [20]}, n_runs=3, seed=3).at(horizon=20)
    alone = compare("Bandit-K2-v0", "ucb1", {"horizon": 20}, 3, seed=3)
    assert np.array_equal(swept["ucb1"].total_reward, alone["ucb1"].total_reward)
