"""A/B tests: visitor by visitor, or in batches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from string import ascii_uppercase
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.names import by_arm
from gym_bandits.core.problem import Problem
from gym_bandits.core.samplers import binomial
from gym_bandits.core.totals import binary_deviations, put_group
from gym_bandits.kernels import Actions, Array, Cache, Integer, Parameter, State, Step, derive
from gym_bandits.worlds.rewards import bernoulli
from gym_bandits.worlds.stopping import NO_STOPPING, Identifiable
from gym_bandits.worlds.world import SplitWorld

MAX_VISITORS = 10**11
MAX_BATCHES = 10**6
_BLOG_RATES = (0.05, 0.08, 0.12)  # three subject lines: Gesino (2023)


def variant_names(names: Sequence[str] | None, n_arms: int) -> tuple[str, ...]:
    """Return the names given, or A, B, C and so on."""
    if names is None:
        return tuple(ascii_uppercase[k % 26] + str(k // 26 or "") for k in range(n_arms))
    listed = names.split(",") if isinstance(names, str) else names
    given = tuple(map(str, listed)) if np.iterable(listed) else ()
    if not len(given) == len(set(given)) == n_arms:
        raise ValueError(f"names must be {n_arms} different names, got {checks.shown(names)}")
    return given


class ABTest(Identifiable):
    """Each step shows one visitor a variant, and pays 1 if they convert.

    Args:
        means: The variants' conversion rates, in order or by name.
        names: Their names.
        horizon: The visitors in an episode.
        delay: The visitors by which each conversion is late.
        availability: The chance that each variant is offered to a visitor.
        delta: Ends an episode once the best arm is identified with this chance of error.
        threshold: That rule's threshold: "proved" or "heuristic".

    Versions:
        v0: The first.
    """

    binary = True

    means: Any = Parameter(_BLOG_RATES, partial(checks.per_arm, low=0, high=1))
    names: Any = Parameter()
    horizon = 10_000

    def _set_parameters(self, given: Mapping[str, Any]) -> None:
        """Rates that are labelled with text are matched by name."""
        means: Any = given.get("means")
        if hasattr(means, "items") and all(isinstance(name, str) for name, _ in means.items()):
            names = given.get("names")
            names = variant_names(list(means.keys()) if names is None else names, len(means))
            given = {**given, "names": names, "means": by_arm("means", means, names, len(names))}
        super()._set_parameters(given)

    def configure(self) -> dict[str, Any]:
        """Name the variants, and give every run their rates."""
        self.n_arms = len(self.means)
        self.names = variant_names(self.names, self.n_arms)
        checks.fits("arms × runs", self.n_arms, self.n_runs)
        return {"means": np.repeat(self.means[:, None], self.n_runs, axis=1)}

    def describe(self) -> Problem:
        """A pull is a visitor."""
        return replace(super().describe(), unit="visitor")

    @staticmethod
    def reward(state: State, key: int, mean: float, arm: int, run: int) -> float:
        """Draw whether the visitor converts."""
        return bernoulli(key, mean)


class BatchedABTest(ABTest, SplitWorld):
    """Each step splits a batch of visitors over the variants, and pays their conversions.

    The action is a weight for each variant, such as an agent's ``probabilities()``. Visitors are
    shared in proportion to the positive weights, or evenly if there is none. (Its space is [−1, 1]
    because deep RL libraries expect that.) ``info`` has each variant's visitors as ``counts``, its
    conversions as ``sums``, and ``squared_deviations``. The draws are multinomial and binomial, so
    the cost grows with the batches and not with the visitors.

    Args:
        means: The variants' conversion rates, in order or by name.
        names: Their names.
        horizon: The visitors in an episode.
        n_batches: The steps in an episode, with equal numbers of visitors: 100 unless given, or
            as many as there are visitors if that is fewer.

    Attributes:
        visitors: Each variant's so far, ``(n_runs, n_arms)``.
        conversions: The same for conversions.

    Versions:
        v0: The first.
    """

    delta = threshold = NO_STOPPING
    horizon = Integer(10_000, 1, MAX_VISITORS)
    n_batches = Integer(None, 1, MAX_BATCHES)
    visitors = Array("n_arms")
    conversions = Array("n_arms")
    _weight_up_to = Cache("n_arms")
    _shown = Cache("n_arms", dtype=np.int64)

    def configure(self) -> dict[str, Any]:
        """Settle the number of batches."""
        batches = min(100, self.horizon) if self.n_batches is None else self.n_batches
        self.n_batches = checks.whole("n_batches", batches, 1, self.horizon)
        return super().configure()

    def describe(self) -> Problem:
        """A step is a batch."""
        return replace(super().describe(), n_steps=self.n_batches)

    def pulls_after(self, steps: Any) -> Any:
        """Return the visitors in so many batches."""
        return steps * self.horizon // self.n_batches

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Share out batch ``t``, and draw its conversions."""
        size = (t + 1) * state.horizon // state.n_batches - t * state.horizon // state.n_batches
        split, up_to, shown, n = actions.split, state._weight_up_to, state._shown, 0
        for run in range(state.n_runs):
            key, left, total = derive(state.noise_keys[run], t), size, 0.0
            for arm in range(state.n_arms):
                total += split[arm, run]
                up_to[arm, run] = total
            if not 0 < total < np.inf:
                raise ValueError("a split's weights must have a finite sum above 0")
            for arm in range(state.n_arms - 1, -1, -1):  # a multinomial, as binomials of those left
                share = split[arm, run] / up_to[arm, run] if left else 0.0
                shown[arm, run] = binomial(derive(key, 2 * arm), left, share)
                left -= shown[arm, run]
            result.rewards[run] = result.regret[run] = result.optimal[run] = 0.0
            for arm in range(state.n_arms):
                visitors, rate = shown[arm, run], state.means[arm, run]
                conversions = binomial(derive(key, 2 * arm + 1), visitors, rate)
                state.visitors[arm, run] += visitors
                state.conversions[arm, run] += conversions
                result.rewards[run] += conversions
                result.regret[run] += visitors * (state.best[run] - rate)
                result.optimal[run] += visitors * (rate == state.best[run])
                spread = binary_deviations(float(visitors), float(conversions))
                n = put_group(result.outcomes, n, run, arm, visitors, conversions, spread)
        result.outcomes.n = n
