"""The suite's tasks. Any change to one, or to the runs that it gives, needs a new ``VERSION``."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.core.streams import normal_table

VERSION = 1
_BERNOULLI, _NORMAL = "Bandit-Bernoulli-v0", "Bandit-K10-v0"


class Task(NamedTuple):
    """What a task is, its env, and the env's arguments or a function that returns them."""

    summary: str
    env: str
    arguments: dict[str, Any] | Callable[[], dict[str, Any]] = {}  # noqa: RUF012

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The env's arguments."""
        return self.arguments() if callable(self.arguments) else dict(self.arguments)


def _shuffled(means: list[float], horizon: int, **more: Any) -> dict[str, Any]:
    return {"means": means, "shuffle": True, "horizon": horizon, **more}


def _adversary() -> dict[str, Any]:
    """All arms swing for ever longer spans, after Zimmert and Seldin (2021). One is a lure."""
    pulls = np.arange(1, 4001)[:, None]
    is_high = np.searchsorted(3 ** np.arange(1, 9), pulls, "right") % 2
    leads = np.arange(4) == np.where(pulls <= 100, 1, 0)
    return {"rewards": 0.9 * is_high + 0.1 * leads, "shuffle": True}


def _pinwheel() -> dict[str, Any]:
    """Each class holds two opposite eighths of the plane, so no linear score finds it."""
    x = normal_table(np.arange(2), 20_000)
    classes = 2 * (x[:, 0] * x[:, 1] > 0) + (abs(x[:, 0]) > abs(x[:, 1]))
    return {"table": (x, classes), "replace": False}


TASKS = {
    "plain": Task("10 Bernoulli arms with rates from U[0,1]", _BERNOULLI),
    "noisy": Task("10 normal arms with means from U[0,1] and σ = 1", _NORMAL, {"sigma": 1}),
    "unequal-noise": Task(
        "5 normal arms: the best has σ = 2, and the others 0.05",
        _NORMAL,
        _shuffled([1, 0.6, 0.5, 0.4, 0.3], 2000, sigma=[2, 0.05, 0.05, 0.05, 0.05]),
    ),
    "rare": Task(
        "5 Bernoulli arms: one pays in 4% of pulls, and the others in 1%",
        _BERNOULLI,
        _shuffled([0.04, 0.01, 0.01, 0.01, 0.01], 4000),
    ),
    "many-arms": Task("100 Bernoulli arms with rates from U[0,1]", _BERNOULLI, {"n_arms": 100}),
    "delay": Task("as plain, but rewards come 100 pulls late", _BERNOULLI, {"delay": 100}),
    "masks": Task(
        "as plain, but a step offers each arm with chance ½", _BERNOULLI, {"availability": 0.5}
    ),
    "jumps": Task(
        "3 Bernoulli arms whose rates are drawn anew 4 times",
        "Bandit-Switching-v0",
        {"redraw": True, "horizon": 3000},
    ),
    "drift": Task(
        "5 normal arms with σ = 0.5, whose means take normal steps of 0.03",
        "Bandit-RandomWalk-v0",
        {"n_arms": 5, "sigma": 0.5, "step_sigma": 0.03, "horizon": 3000},
    ),
    "adversary": Task(
        "4 arms all pay 0 and 0.9 by turns. One pays 0.1 more in the first 100 pulls, another "
        "after",
        "Bandit-Adversarial-v0",
        _adversary,
    ),
    "linear": Task(
        "5 arms whose means are linear in a context of 5 numbers",
        "Bandit-Linear-v0",
        {"n_arms": 5, "n_features": 5},
    ),
    "non-linear": Task(
        "4 classes of synthetic points, each in two opposite eighths of the plane",
        "Bandit-Table-v0",
        _pinwheel,
    ),
    "arm-features": Task(
        "10 arms with 10 new features each at every step", "Bandit-ArmFeatures-v0"
    ),
    "wheel": Task(
        "5 arms; a reward of 50 comes only near the edge of a disc of contexts",
        "Bandit-Wheel-v0",
        {"radius": 0.9, "shuffle": True},
    ),
    "trial": Task(
        "the paper's in-patient trial: 2 arms, and outcomes that come 14 days late",
        "ClinicalTrial-Inpatient-v0",
        {"shuffle": True},
    ),
}
