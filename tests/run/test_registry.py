"""How each kind of agent is played, and what is refused before the work."""

from functools import partial

import numpy as np
import pytest

from gym_bandits.agents import UCB1, ThompsonBeta
from gym_bandits.experiments import compare
from gym_bandits.run.adapters import Compiled
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.registry import resolve

ID, TRIAL = "Bandit-K5-v0", "ClinicalTrial-Inpatient-v0"


def test_a_subclass_that_adds_nothing_is_played_as_its_parent():
    class Same(UCB1):
        pass

    assert isinstance(resolve("same", Same, EnvConfig(TRIAL)), Compiled)
    assert Same(2).state.layout == UCB1(2).state.layout  # so it shares the compiled rules
    results = compare(TRIAL, {"same": Same, "ucb1": "ucb1"}, n_runs=30)
    np.testing.assert_equal(results["same"].per_run, results["ucb1"].per_run)


def test_a_subclass_that_overrides_act_is_obeyed():
    class Stubborn(UCB1, name="stubborn"):
        def act(self, obs=None):
            return 1

    result = compare(ID, "stubborn", {"means": [0, 1], "horizon": 9}, n_runs=3)["stubborn"]
    assert result.optimal_share.tolist() == [1] * 3


def test_a_name_is_never_taken_from_another_class():
    def cell():
        class Mine(UCB1, name="mine"):
            pass

    cell(), cell()
    for name in ("ucb1", "mine"):
        with pytest.raises(ValueError, match=f"name '{name}' is taken"):
            type("Other", (UCB1,), {}, name=name)


@pytest.mark.parametrize("agent", ["thompson", "kl-ucb", partial(ThompsonBeta, floor=0.1)])
def test_unbounded_rewards_are_refused_before_any_work(played, agent):
    with pytest.raises(ValueError, match=r"needs rewards in \[0, 1\].*thompson-gaussian"):
        compare(ID, {"slow": "ucb1", "bounded": agent})
    assert played == []


@pytest.mark.parametrize("kwargs", [{"sigma": 0}, {"means": [0.4, 0.6], "distribution": "uniform"}])
def test_other_rewards_within_0_and_1_are_taken(kwargs):
    assert compare(ID, "thompson", kwargs, n_runs=20)["thompson"].optimal_share.mean() > 0.5


def test_a_mistake_in_a_factory_costs_no_other_work(played):
    with pytest.raises(ZeroDivisionError):
        compare(ID, {"ucb1": "ucb1", "mine": lambda n_arms, seed: 1 / 0}, n_runs=5000)
    assert len(played) == 1
