"""Whatever a user writes into the arrays of an agent or a world, Python survives."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gym_bandits
from gym_bandits.agents import UCB1
from gym_bandits.experiments import compare
from gym_bandits.kernels import Flag
from gym_bandits.worlds import Bandit


@pytest.mark.slow
@pytest.mark.parametrize("parent", ["world", "ucb1:window=30", "thompson", "gittins"])
def test_rules_that_write_any_values_late_in_a_run(parent):
    command = [sys.executable, Path(__file__).with_name("vandals.py"), parent, "6"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-200:] + done.stderr[-2000:]
    assert min(done.stdout.count(": played"), done.stdout.count(": refused")) > 10
    assert "cannot compile" not in done.stdout


class Miscounting(Bandit):
    moves_run = Flag(False)

    @staticmethod
    def step(state, t, actions, result):
        Bandit.step(state, t, actions, result)
        if t == 20 and state.moves_run:
            result.outcomes.runs[1] = 0
        elif t == 20:
            result.outcomes.counts[1] = 2


@pytest.mark.slow
@pytest.mark.parametrize("moves_run", [False, True])
def test_a_world_cannot_change_whose_the_single_outcomes_are_or_how_many(moves_run):
    gym_bandits.register("Miscounting-v0", Miscounting)
    with pytest.raises(IndexError, match="changed an outcome's run or count"):
        compare("Miscounting-v0", "ucb1", {"moves_run": moves_run}, n_runs=4, n_jobs=1)


@pytest.mark.parametrize("name", ["counts", "means", "recent"])
@pytest.mark.parametrize("change", [np.s_[:1], np.s_[..., :1]])
def test_an_array_keeps_its_shape(name, change):
    state = UCB1(50, window=4, n_runs=1000).state
    with pytest.raises(ValueError, match=f"{name} must keep its shape"):
        setattr(state, name, getattr(state, name)[change].copy())


@pytest.mark.parametrize("name", ["n_arms", "n_runs", "window"])
def test_a_size_cannot_change(name):
    with pytest.raises(AttributeError, match="sets the shapes"):
        setattr(UCB1(5, window=4).state, name, 10**6)


def test_a_worlds_arrays_keep_their_shapes():
    world = Bandit(100)
    for struct, name in ((world.state, "best"), (world.result, "rewards")):
        with pytest.raises(ValueError, match="must keep its shape"):
            setattr(struct, name, np.zeros(1))


def test_the_rules_that_check_a_choice_cannot_be_replaced():
    class Mine(UCB1):
        @staticmethod
        def pick_arms(state, view, actions):
            actions.arms[:] = 99

    with pytest.raises(TypeError, match="cannot replace pick_arms"):
        Mine(3)
