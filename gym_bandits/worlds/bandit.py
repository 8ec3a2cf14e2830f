"""Stochastic bandits."""

import math
from functools import partial
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Indices, Ints
from gym_bandits.core.scale import Scale
from gym_bandits.core.streams import Purpose, fill_normals, keys_for, seed_array
from gym_bandits.core.struct import Constant
from gym_bandits.kernels import Cache, Choice, Flag, Integer, Parameter, State
from gym_bandits.worlds.rewards import DISTRIBUTIONS, MEAN_DISTRIBUTIONS, REACH, draw, draw_means
from gym_bandits.worlds.world import World


class Bandit(World):
    """Arms that each pay from a fixed distribution, for ``horizon`` pulls.

    The action is an arm and the reward is its draw. The episode terminates at the horizon. A
    step's ``info`` is empty, except that under ``redraw`` the first says so.

    Args:
        n_arms: The number of arms.
        means: Each arm's expected reward. They are drawn unless given.
        sigma: The rewards' standard deviation, one or one per arm: 0.1 unless given. Bernoulli
            arms take none.
        horizon: The pulls in an episode.
        distribution: normal, bernoulli, uniform, triangular, inverse-gaussian or gumbel.
        mean_distribution: uniform is U[0,1], normal has the same mean and variance, and
            standard-normal is N(0,1).
        instance: Which bandit the means are drawn for: 0 unless given. A vector env takes one
            for all runs, or one each.
        redraw: Whether each episode has a new bandit, drawn from the reset seed's stream.
        default_n_arms: The id's number of arms, for when ``n_arms`` and ``means`` are not given.

    Versions:
        v0: The first.
    """

    n_arms = Integer(None, 2, checks.MAX_ARMS)
    means: Any = Parameter()
    sigma: Any = Parameter()
    distribution = Choice("normal", DISTRIBUTIONS)
    mean_distribution: Any = Parameter(
        "uniform", partial(checks.one_of, allowed=MEAN_DISTRIBUTIONS)
    )
    instance: Any = Parameter()
    redraw = Flag(False)
    default_n_arms: Any = Parameter(10)
    _noise = Cache()

    def configure(self) -> dict[str, Any]:
        """Settle the number of arms, their means and their deviations."""
        self.binary = self.distribution == "bernoulli"
        if (self.means is not None) + (self.instance is not None) + self.redraw > 1:
            raise ValueError("means, instance and redraw each pick the bandit: give only one")
        given = self._checked_means()
        if self.n_arms is None:
            self.n_arms = self.default_n_arms if given is None else len(given)
        if given is not None and len(given) != self.n_arms:
            raise ValueError(f"n_arms is {self.n_arms}, but means has {len(given)} values")
        checks.fits("arms × runs", self.n_arms, self.n_runs)
        if given is not None:
            means = np.repeat(given[:, None], self.n_runs, axis=1)
        elif self.instance is None or not np.iterable(self.instance):
            means = self._draw(seed_array(self.instance or 0, 1, "instance").repeat(self.n_runs))
        else:
            means = self._draw(seed_array(self.parameters["instance"], self.n_runs, "instance"))
        sigmas, has_own_reward = self._checked_sigmas(), type(self).reward is not Bandit.reward
        return {
            "means": means,
            "sigmas": sigmas,
            "has_one_sigma": int(np.ptp(sigmas) == 0),
            "has_normal_noise": Constant(self.distribution == "normal" and not has_own_reward),
        }

    def start(self, keys: Ints) -> None:
        """Under ``redraw``, draw this episode's means."""
        if self.redraw:
            self.state.means = self._draw(keys)

    @staticmethod
    def reward(state: State, key: int, mean: float, arm: int, run: int) -> float:
        """Draw around the arm's mean."""
        return draw(state.distribution, key, mean, state.sigmas[arm])

    @staticmethod
    def draw_rewards(state: State, t: int, arms: Indices, values: Floats) -> None:
        """Draw what ``reward`` would, with the normal noise of all runs at once."""
        if not state.has_normal_noise:
            World.draw_rewards(state, t, arms, values)
            return
        fill_normals(state.keys, t, state._noise)
        if state.has_one_sigma:
            sigma = state.sigmas[0]
            for run in range(state.n_runs):
                values[run] += sigma * state._noise[run]
        else:
            for run in range(state.n_runs):
                values[run] += state.sigmas[arms[run]] * state._noise[run]

    @property
    def reward_range(self) -> tuple[float, float] | None:
        """The range of the means that a run can meet, widened by the noise."""
        if self._has_own_rewards:
            return None
        if self.binary:
            return 0.0, 1.0
        sigmas = self.state.sigmas
        reach = np.where(sigmas > 0, REACH.get(self.distribution, math.inf), 0) * sigmas
        if self.means is not None or self.instance is not None:
            means = self.state.means.T
            return float((means - reach).min()), float((means + reach).max())
        name, centre, spread = MEAN_DISTRIBUTIONS[self.mean_distribution]
        furthest = REACH[name] * spread + float(reach.max())
        return centre - furthest, centre + furthest

    @property
    def scale(self) -> Scale | None:
        """That of the means and the noise. Drawn means count as lying in [0, 1]."""
        if self._has_own_rewards or self.binary:
            return None if self._has_own_rewards else Scale()
        means = np.array([0, 1]) if self.means is None else self.state.means
        return Scale.of(float(means.min()), float(means.max()), float(self.state.sigmas.max()))

    @property
    def sigmas(self) -> Floats | None:
        """Each arm's standard deviation if rewards are normal, and else None."""
        return self.state.sigmas if self.state.has_normal_noise else None

    @property
    def _has_own_rewards(self) -> bool:
        return type(self).reward is not Bandit.reward or type(self).step is not Bandit.step

    def _checked_means(self) -> Floats | None:
        limits = {"bernoulli": (0, 1), "inverse-gaussian": (1e-15, checks.MAX_MAGNITUDE)}
        if self.means is not None:
            return checks.per_arm("means", self.means, *limits.get(self.distribution, ()))
        if self.distribution in limits and self.mean_distribution != "uniform":
            raise ValueError(
                f"{self.distribution} rewards cannot have the negative means that "
                f"mean_distribution={self.mean_distribution!r} draws; use 'uniform' or give means"
            )
        return None

    def _checked_sigmas(self) -> Floats:
        sigma = self.sigma
        if self.binary and sigma is not None:
            raise ValueError("bernoulli rewards take no sigma: their means fix their variance")
        if isinstance(sigma, str) or not np.iterable(sigma):
            return np.full(self.n_arms, checks.number("sigma", 0.1 if sigma is None else sigma, 0))
        sigmas = checks.per_arm("sigma", sigma, 0)
        if len(sigmas) != self.n_arms:
            raise ValueError(
                f"sigma must be one number or one per arm ({self.n_arms}), got {len(sigmas)}"
            )
        return sigmas

    def _draw(self, seeds: Ints) -> Floats:
        return draw_means(self.mean_distribution, keys_for(seeds, Purpose.MEANS), self.n_arms)
