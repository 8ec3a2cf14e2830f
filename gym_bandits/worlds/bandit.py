"""Stochastic bandits."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Scale
from gym_bandits.kernels import Integer, Number, Parameter
from gym_bandits.worlds.arms import NoisyArms
from gym_bandits.worlds.drawn import DealtWorld, checked_prior, draw_from_prior
from gym_bandits.worlds.rewards import MEAN_DISTRIBUTIONS, REACH
from gym_bandits.worlds.stopping import Identifiable


class Bandit(DealtWorld, NoisyArms, Identifiable):
    """Arms that each pay from a fixed distribution, for ``horizon`` pulls.

    The action is an arm and the reward is its draw. The episode terminates at the horizon.

    Args:
        n_arms: The number of arms.
        means: Each arm's expected reward. They are drawn unless given.
        shuffle: Whether the given ``means``, each with its ``sigma``, are dealt to the arms at
            random. ``instance`` or ``redraw`` then picks the deal.
        sigma: The rewards' standard deviation, one or one per arm: 0.1 unless the id or you give
            it. Bernoulli arms take None.
        horizon: The pulls in an episode.
        distribution: normal, bernoulli, uniform, triangular, inverse-gaussian or gumbel.
        mean_distribution: uniform is U[0,1], normal has the same mean and variance, and
            standard-normal is N(0,1). A function ``f(rng, n_arms)`` returns one bandit's means.
        instance: Which bandit the means are drawn for: 0 unless given. A vector env takes one
            for all runs, or one each.
        redraw: Whether each episode has a new bandit, drawn from the reset seed's stream.
        offset: Is added to the means that are drawn.
        delay: The steps by which each reward is late.
        availability: The chance that each arm is offered in a step.
        delta: Ends an episode once the best arm is identified with this chance of error.
        threshold: That rule's threshold: "proved" or "heuristic".
        default_n_arms: The id's number of arms, for when ``n_arms`` and ``means`` are not given.

    Versions:
        v0: The first.
    """

    n_arms = Integer(None, 2, checks.MAX_ARMS)
    means: Any = Parameter()
    mean_distribution: Any = Parameter("uniform", checked_prior)
    offset = Number(0.0)
    default_n_arms: Any = Parameter(10)

    @property
    def is_given(self) -> bool:
        """Whether the arguments spell the bandit out."""
        return self.means is not None and not self.shuffle

    def configure(self) -> dict[str, Any]:
        """Settle the number of arms, their means and their deviations."""
        self.check_one_pick(*([] if self.shuffle else ["means"]))
        self._given = given = self._checked_means()
        if self.n_arms is None:
            self.n_arms = self.default_n_arms if given is None else len(given)
        if given is not None and len(given) != self.n_arms:
            raise ValueError(f"n_arms is {self.n_arms}, but means has {len(given)} values")
        checks.fits("arms × runs", self.n_arms, self.n_runs)
        fields = super().configure()
        if self.shuffle and self.delta is not None and not fields["has_one_sigma"]:
            raise ValueError("delta needs each arm's sigma, which shuffle hides: give one for all")
        return fields | self._new_arms(None if self.is_given else self.instance_keys())

    def _new_arms(self, keys: Any) -> dict[str, Any]:
        """Return the fields that the keys pick."""
        if self._given is None:
            return {"means": self._draw(keys)}
        dealt = self.deal(keys)
        return {"means": self._given[dealt], **({"_dealt": dealt} if self.shuffle else {})}

    def start(self, keys: Ints) -> None:
        """Under ``redraw``, draw this episode's means."""
        for name, values in self._new_arms(self.bandit_keys()).items() if self.redraw else ():
            setattr(self.state, name, values)

    def describe(self) -> Problem:
        """Say whether the rates have a flat prior."""
        is_flat = self.binary and self.means is None and self.mean_distribution == "uniform"
        return replace(
            super().describe(), has_flat_prior=is_flat and type(self).start is Bandit.start
        )

    def _range(self) -> tuple[float, float] | None:
        """That of the means that a run can meet, widened by the noise."""
        sigmas = self.state.sigmas
        reach = np.where(sigmas > 0, REACH.get(self.distribution, math.inf), 0) * sigmas
        if self.means is not None or self.instance is not None:
            means = self._given if self.shuffle else self.state.means.T
            return float((means - reach).min()), float((means + reach).max())
        if callable(self.mean_distribution):
            return None
        name, centre, spread = MEAN_DISTRIBUTIONS[self.mean_distribution]
        furthest = REACH[name] * spread + float(reach.max())
        return self.offset + centre - furthest, self.offset + centre + furthest

    def _scale(self, noise: float) -> Scale | None:
        """Means from our own priors count as lying in [0, 1]."""
        if self.means is not None:
            return Scale.of(float(self.state.means.min()), float(self.state.means.max()), noise)
        if callable(self.mean_distribution):
            return None
        scale = Scale.of(0, 1, noise)
        return scale._replace(low=scale.low + self.offset)

    def _checked_means(self) -> Floats | None:
        if self.shuffle and self.means is None:
            raise ValueError("shuffle deals the means that you give; drawn ones have no order")
        if self.means is not None:
            if self.offset:
                raise ValueError("offset moves drawn means, so it does not go with means")
            if callable(self.mean_distribution):
                raise ValueError("means and mean_distribution each set the means: give only one")
            return checks.per_arm("means", self.means, *self.mean_limits)
        may_fit = self.mean_distribution == "uniform" or callable(self.mean_distribution)
        if self.mean_limits and (not may_fit or self.offset):
            raise ValueError(
                f"{self.distribution} rewards cannot have the means that mean_distribution="
                f"{self.mean_distribution!r} and offset={self.offset:g} draw; use 'uniform' and 0, "
                "or give means"
            )
        return None

    def _draw(self, keys: Ints) -> Floats:
        means = draw_from_prior(self.mean_distribution, keys, self.n_arms, self.mean_limits)
        return self.offset + means
