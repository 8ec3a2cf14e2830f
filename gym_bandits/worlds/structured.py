"""The meta-RL tasks of Wang et al. (2016), in which one arm tells something of the others."""

from dataclasses import replace
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Scale
from gym_bandits.core.streams import derive_all, uniform_table
from gym_bandits.kernels import Cache, Parameter, State, derive, normal
from gym_bandits.worlds.drawn import DrawnWorld
from gym_bandits.worlds.rewards import bernoulli
from gym_bandits.worlds.stopping import Identifiable


def _choices(name: str, values: Any) -> Floats:
    """Return one or more numbers from 0 to 1."""
    listed = values if np.iterable(values) and not isinstance(values, str) else [values]
    if not len(listed := [checks.number(name, value, 0, 1) for value in listed]):
        raise ValueError(f"{name} needs at least one value")
    return np.array(listed)


def _pick(values: Floats, uniforms: Floats) -> Floats:
    return values[(uniforms * len(values)).astype(np.int64)]


class _Task(DrawnWorld):
    """Each episode has a new bandit, unless an ``instance`` is given or ``redraw`` is False."""

    redraw: Any = Parameter(None, checks.flag)

    def configure(self) -> dict[str, Any]:
        self.redraw = self.instance is None if self.redraw is None else self.redraw
        self.check_one_pick()
        return {"means": self.first_means(self.instance_keys())}

    def start(self, keys: Ints) -> None:
        self.state.means[:] = self.first_means(self.bandit_keys())

    def first_means(self, keys: Ints) -> Floats:
        """Return the ``(n_arms, n_runs)`` means that each run's key gives."""
        raise NotImplementedError


class Dependent(_Task, Identifiable):
    """Two Bernoulli arms whose rates are p and 1 − p, so that either tells as much as the other.

    Args:
        rates: The values of p, all equally likely. It is drawn from U[0,1] unless they are given.
            The paper's easy, medium and hard tasks have (0.1, 0.9), (0.25, 0.75) and (0.4, 0.6).
        step_sigmas: Makes the bandit restless. After each pull, p takes a normal step that is
            reflected at 0 and 1. Each episode draws the steps' deviation from these values.
        horizon: The pulls in an episode.
        instance: Keeps to one bandit.
        redraw: Whether each episode has a new bandit. It has, unless ``instance`` is given.
        delay: The steps by which each reward is late.
        availability: The chance that each arm is offered in a step.
        delta: Ends an episode once the best arm is identified with this chance of error.
        threshold: That rule's threshold: "proved" or "heuristic".

    Versions:
        v0: The first.
    """

    n_arms, binary, horizon = 2, True, 100

    rates: Any = Parameter(None, _choices)
    step_sigmas: Any = Parameter(None, _choices)
    _step_sigma = Cache()

    def describe(self) -> Problem:
        """The rates change only if the bandit is restless."""
        is_own = type(self).update_means is not Dependent.update_means
        return replace(super().describe(), changing=self.step_sigmas is not None or is_own)

    def first_means(self, keys: Ints) -> Floats:
        """Return p and 1 − p."""
        (p,) = uniform_table(keys, 1)
        p = p if self.rates is None else _pick(self.rates, p)
        return np.array([p, 1 - p])

    def start(self, keys: Ints) -> None:
        """Draw p, and the size of its steps."""
        super().start(keys)
        if self.step_sigmas is not None:
            (uniforms,) = uniform_table(derive_all(self.bandit_keys(), 1), 1)
            self.state._step_sigma[:] = _pick(self.step_sigmas, uniforms)

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Move p."""
        for run in range(state.n_runs if t else 0):
            moved = state.means[0, run] + state._step_sigma[run] * normal(
                derive(state.keys[run], t)
            )
            p = 1 - abs(abs(moved) % 2 - 1)
            state.means[0, run], state.means[1, run] = p, 1 - p

    @staticmethod
    def reward(state: State, key: int, mean: float, arm: int, run: int) -> float:
        """Draw 0 or 1."""
        return bernoulli(key, mean)


class Informative(_Task):
    """Eleven arms without noise, of which the last pays little but tells which is the best.

    A random one of arms 0 to 9 pays 5, and the other nine pay 1. Arm 10 pays 0.1 if the best is arm
    0, 0.2 if it is arm 1, and so on up to 1.

    Args:
        horizon: The pulls in an episode.
        instance: Keeps to one bandit.
        redraw: Whether each episode has a new bandit. It has, unless ``instance`` is given.
        delay: The steps by which each reward is late.
        availability: The chance that each arm is offered in a step.

    Versions:
        v0: The first.
    """

    n_arms, horizon = 11, 5

    def describe(self) -> Problem:
        """Add what is known of the rewards."""
        known = {"reward_range": (0.1, 5.0), "scale": Scale(0.0, 5.0), "noise": 0.0}
        return replace(super().describe(), **known)  # type: ignore[arg-type]

    def first_means(self, keys: Ints) -> Floats:
        """Pick the best arm."""
        best = _pick(np.arange(10.0), uniform_table(keys, 1))
        return np.vstack([np.where(np.arange(10)[:, None] == best, 5.0, 1.0), (best + 1) / 10])
