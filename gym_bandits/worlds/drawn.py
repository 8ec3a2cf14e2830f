"""Worlds whose bandit is drawn: once for an ``instance``, or anew in each episode."""

import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Indices, Ints
from gym_bandits.core.streams import Purpose, keys_for, seed_array, uniform_table
from gym_bandits.kernels import Flag, Parameter
from gym_bandits.worlds.rewards import MEAN_DISTRIBUTIONS, draw_means
from gym_bandits.worlds.world import World

Prior = str | Callable[[np.random.Generator, int], Any]
"""One of ``MEAN_DISTRIBUTIONS``, or ``f(rng, n_arms)``, which returns one bandit's means."""


class DrawnWorld(World):
    """Adds ``instance``, which picks the bandit, and ``redraw``, which leaves that to the seed."""

    instance: Any = Parameter()
    redraw: Any = Flag(False)

    def check_one_pick(self, *given: str) -> None:
        """Refuse several ways to pick the bandit. ``given`` names those that spell it out."""
        names = [*given, "instance"]
        if sum(self.parameters[name] is not None for name in names) + self.redraw > 1:
            raise ValueError(f"{', '.join(names)} and redraw each pick the bandit: give only one")

    def instance_keys(self) -> Ints:
        """Return the key from which each run's instance is drawn."""
        if np.iterable(self.instance):
            seeds = seed_array(self.instance, self.n_runs, "instance")  # type: ignore[arg-type]
        else:
            seeds = seed_array(self.instance or 0, 1, "instance").repeat(self.n_runs)
        return keys_for(seeds, Purpose.MEANS)

    def bandit_keys(self) -> Ints:
        """Return the key from which each run's bandit is drawn in this episode."""
        return (
            keys_for(self.state.noise_keys, Purpose.MEANS) if self.redraw else self.instance_keys()
        )


class DealtWorld(DrawnWorld):
    """Adds ``shuffle``, which deals what is given for the arms to them at random."""

    shuffle = Flag(False)

    @property
    def is_given(self) -> bool:
        """Whether the arguments spell the bandit out."""
        return not self.shuffle

    def check_deal(self) -> None:
        """Refuse an ``instance`` where all that it could pick is a deal, and there is none."""
        if self.is_given and self.instance is not None:
            raise ValueError("instance picks an order of the arms: add shuffle=True")
        self.check_one_pick()

    def deal(self, keys: Ints) -> Indices:
        """Return which of the given arms each arm is, as ``[arm, run]``."""
        if not self.shuffle:
            return np.arange(self.n_arms, dtype=np.uint32)[:, None].repeat(self.n_runs, axis=1)
        if np.ndim(self.availability):
            raise ValueError("under shuffle, availability must be one chance for all arms")
        return np.argsort(uniform_table(keys, self.n_arms), axis=0).astype(np.uint32, order="C")


def checked_prior(name: str, prior: Any) -> Prior:
    """Return a function, one that is named as ``module.function``, or one of our priors' names."""
    if isinstance(prior, str) and {".", ":"} & set(prior):
        try:
            prior = pkgutil.resolve_name(prior)
        except (ImportError, AttributeError, ValueError) as error:
            raise ValueError(f"{name} names no function as module.function: {error}") from None
    if not callable(prior):
        checks.one_of(f"{name}, unless a function f(rng, n_arms),", prior, MEAN_DISTRIBUTIONS)
    return prior


def draw_from_prior(prior: Prior, keys: Ints, n_arms: int, limits: tuple[float, ...]) -> Floats:
    """Return ``(n_arms, n_runs)`` means within ``limits``, each run's from its own key."""
    if isinstance(prior, str):
        return draw_means(prior, keys, n_arms)
    seeds = keys.view(np.uint64).tolist()
    try:
        *rows, again = (prior(np.random.default_rng(seed), n_arms) for seed in [*seeds, seeds[0]])
    except (TypeError, AttributeError) as error:
        raise ValueError(f"mean_distribution is called as f(rng, n_arms): {error}") from error
    low, high = limits or (-checks.MAX_MAGNITUDE, checks.MAX_MAGNITUDE)
    for row in rows:
        if np.shape(row) != (n_arms,) or np.asarray(row).dtype.kind not in "biuf":
            raise ValueError(
                f"mean_distribution must return n_arms={n_arms} numbers, got {checks.shown(row)}"
            )
    means = np.array(rows, dtype=float)
    if len(bad := means[~((means >= low) & (means <= high))]):
        raise ValueError(
            f"mean_distribution must draw means in [{low:g}, {high:g}], got {bad[0]:g}"
        )
    if not np.array_equal(rows[0], again):
        raise ValueError(
            "mean_distribution must draw from the rng that it is given, or no run could be repeated"
        )
    return means.T.copy()
