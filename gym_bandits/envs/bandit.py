"""Stochastic bandits."""

from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.streams import Purpose, Seed, keys_for, seed_array
from gym_bandits.envs.rewards import DISTRIBUTIONS, MEAN_DISTRIBUTIONS, draw, draw_means, pay
from gym_bandits.envs.world import World


class Bandit(World):
    """Arms that each pay from a fixed distribution, for ``horizon`` pulls.

    The action is an arm and the reward is its draw. The episode terminates at the horizon. A
    step's ``info`` is empty, except that under ``redraw`` the first says so.

    Args:
        n_runs: The size of the block.
        n_arms: The number of arms.
        means: Each arm's expected reward. They are drawn unless given.
        sigma: The rewards' standard deviation, one or one an arm: 0.1 unless given. Bernoulli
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

    def __init__(
        self,
        n_runs: int,
        n_arms: int | None = None,
        means: Sequence[float] | None = None,
        sigma: float | Sequence[float] | None = None,
        horizon: int = 1000,
        distribution: str = "normal",
        mean_distribution: str = "uniform",
        instance: Seed = None,
        redraw: bool = False,
        default_n_arms: int = 10,
    ) -> None:
        self.distribution = checks.one_of("distribution", distribution, DISTRIBUTIONS)
        self.mean_distribution = checks.one_of(
            "mean_distribution", mean_distribution, MEAN_DISTRIBUTIONS
        )
        self.binary = distribution == "bernoulli"
        self.redraw = checks.flag("redraw", redraw)
        if (means is not None) + (instance is not None) + self.redraw > 1:
            raise ValueError("means, instance and redraw each pick the bandit: give only one")
        given = self._checked_means(means)
        if n_arms is None:
            n_arms = default_n_arms if given is None else len(given)
        n_arms = checks.whole("n_arms", n_arms, 2, checks.MAX_ARMS)
        if given is not None and len(given) != n_arms:
            raise ValueError(f"n_arms is {n_arms}, but means has {len(given)} values")
        super().__init__(n_runs, n_arms, checks.whole("horizon", horizon, 1, checks.MAX_HORIZON))
        self.sigmas = self._checked_sigmas(sigma)
        self._code = DISTRIBUTIONS.index(distribution)
        if given is not None:
            self._set_means(np.repeat(given[:, None], n_runs, axis=1))
        elif instance is None or isinstance(instance, Real):
            self._draw_means(seed_array(instance or 0, 1, "instance").repeat(n_runs))
        else:
            self._draw_means(seed_array(instance, n_runs, "instance"))

    def _checked_means(self, means: Sequence[float] | None) -> Floats | None:
        limits = {"bernoulli": (0, 1), "inverse-gaussian": (1e-15, checks.MAX_MAGNITUDE)}
        if means is not None:
            return checks.per_arm("means", means, *limits.get(self.distribution, ()))
        if self.distribution in limits and self.mean_distribution != "uniform":
            raise ValueError(
                f"{self.distribution} rewards cannot have the negative means that "
                f"mean_distribution={self.mean_distribution!r} draws; use 'uniform' or give means"
            )
        return None

    def _checked_sigmas(self, sigma: float | Sequence[float] | None) -> Floats:
        if self.binary and sigma is not None:
            raise ValueError("bernoulli rewards take no sigma: their means fix their variance")
        if isinstance(sigma, str) or not np.iterable(sigma):
            return np.full(self.n_arms, checks.number("sigma", 0.1 if sigma is None else sigma, 0))
        sigmas = checks.per_arm("sigma", sigma, 0)
        if len(sigmas) != self.n_arms:
            raise ValueError(
                f"sigma must be one number or one an arm ({self.n_arms}), got {len(sigmas)}"
            )
        return sigmas

    def _draw_means(self, seeds: Ints) -> None:
        keys = keys_for(seeds, Purpose.MEANS)
        self._set_means(draw_means(self.mean_distribution, keys, self.n_arms))

    def _set_means(self, means: Floats) -> None:
        self.means = means
        self._truth = means, self.sigmas, means.max(axis=0)

    def begin(self, keys: Ints) -> None:
        """Take this episode's noise, and under ``redraw`` its means."""
        self._keys = keys
        if self.redraw:
            self._draw_means(keys)

    def step(self, t: int, actions: Ints) -> tuple[Floats, None]:
        """Pay each run's pull."""
        rewards = np.empty(self.n_runs)
        pay(self._code, self._keys, t, actions, *self._truth, self.regret, self.optimal, rewards)
        return rewards, None

    def shortcut(self) -> Callable[[int, int], float]:
        """Return a function that pays the only run's pull from Python numbers."""
        return self._pay_one

    def _pay_one(self, t: int, arm: int) -> float:
        return draw(self._code, self._keys.item(), t, self.means.item(arm), self.sigmas.item(arm))
