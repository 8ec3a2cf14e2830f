"""Defaults and grids follow the scale of the rewards."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits import ENVS
from gym_bandits.core.scale import Scale
from gym_bandits.experiments import compare, tune
from gym_bandits.report import report_of
from gym_bandits.run.env_config import env_config

ID, LARGE = "Bandit-K5-v0", {"means": [20, 30, 50], "sigma": 5}


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e-8, 0), (1, -1000)])
def test_every_default_agent_learns_at_any_scale(factor, shift):
    bandit = {"means": np.array([20, 30, 50]) * factor + shift, "sigma": 5 * factor}
    results = compare(ID, env_kwargs=bandit, n_runs=100)
    half = results["uniform"].estimate().mean / 2
    assert [k for k in results if results[k].estimate().mean >= half] == ["uniform"]
    assert "0.000000" not in report_of(results).answer[0]


def test_tuning_finds_a_good_agent_and_the_output_shows_the_values():
    study = tune(ID, ["softmax", "thompson-gaussian"], env_kwargs=LARGE, n_runs=100)
    assert max(result.estimate().mean for result in study.fresh.values()) < 300
    assert any("softmax has initial_value=" in str(item) for item in report_of(study).items())


def test_explicit_values_keep_their_units():
    scaled = compare(ID, ["softmax", "softmax:temperature=0.1"], LARGE, 2).config.scaled
    assert scaled["softmax"] == {"temperature": 5, "initial_value": 70}
    assert scaled["softmax:temperature=0.1"] == {"initial_value": 70}


@pytest.mark.parametrize("env_id", ENVS)
def test_the_built_in_ids_keep_their_defaults(env_id):
    assert env_config(env_id).scale == Scale()


def test_a_pilot_finds_an_undeclared_scale():
    assert env_config(lambda: gym.make(ID)).scale == Scale()
    low, width = env_config(lambda: gym.make(ID, **LARGE)).scale
    assert low <= 20 < 50 <= low + width <= 120


@given(st.floats(-1e9, 1e9), st.floats(2, 1e6), st.floats(0, 1e6))
def test_a_scale_covers_the_means_without_much_to_spare(lowest, spread, noise):
    low, width = Scale.of(lowest, lowest + spread, noise)
    assert low <= lowest + 1e-4 < lowest + spread <= low + width + 1e-4
    assert width < 3.2 * (spread + 2 * noise)


def test_a_small_change_to_a_bandit_hardly_changes_its_scale():
    assert env_config("Bandit-Testbed-v0", {"sigma": 1.01}).scale == Scale()
    assert env_config("Bandit-Testbed-v0", {"offset": 4}).scale == (4, 1)
