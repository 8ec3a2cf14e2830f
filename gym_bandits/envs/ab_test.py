"""A/B tests: visitor by visitor, or in batches."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.core.samplers import binomial
from gym_bandits.core.streams import derive
from gym_bandits.envs.bandit import Bandit
from gym_bandits.envs.world import Arrivals, World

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


class ABTest(Bandit):
    """Each step shows one visitor a variant, and pays 1 if they convert.

    Args:
        n_runs: The size of the block.
        means: The variants' conversion rates.
        names: Their names.
        horizon: The visitors in an episode.

    Versions:
        v0: The first.
    """

    unit = "visitor"

    def __init__(
        self,
        n_runs: int,
        means: Sequence[float] = _BLOG_RATES,
        names: Sequence[str] | None = None,
        horizon: int = 10_000,
    ) -> None:
        rates = checks.per_arm("means", means, 0, 1).tolist()
        super().__init__(n_runs, means=rates, horizon=horizon, distribution="bernoulli")
        self.names = variant_names(names, self.n_arms)


class BatchedABTest(World):
    """Each step splits a batch of visitors over the variants, and pays their conversions.

    The action is a weight for each variant, such as an agent's ``probabilities()``. Visitors are
    shared in proportion to the positive weights, or evenly if there is none. (Its space is [−1, 1]
    because deep RL libraries expect that.) ``info`` has each variant's visitors as ``counts``, its
    conversions as ``sums``, and ``squared_deviations``. The draws are multinomial and binomial, so
    the cost grows with the batches and not with the visitors.

    Args:
        n_runs: The size of the block.
        means: The variants' conversion rates.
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

    reports_arrivals = batched = True
    unit = "visitor"

    def __init__(
        self,
        n_runs: int,
        means: Sequence[float] = _BLOG_RATES,
        names: Sequence[str] | None = None,
        horizon: int = 10_000,
        n_batches: int | None = None,
    ) -> None:
        self._rates = checks.per_arm("means", means, 0, 1)
        super().__init__(
            n_runs, len(self._rates), checks.whole("horizon", horizon, 1, MAX_VISITORS)
        )
        n_batches = min(100, self.horizon) if n_batches is None else n_batches
        self.n_steps = checks.whole("n_batches", n_batches, 1, min(self.horizon, MAX_BATCHES))
        self.names = variant_names(names, self.n_arms)
        self.means = np.repeat(self._rates[:, None], n_runs, axis=1)

    def action_space(self) -> spaces.Box:
        """Return the space of weights."""
        return spaces.Box(-1, 1, (self.n_arms,))

    def checked(self, actions: Any) -> Floats:
        """Return each run's weights, with none below zero and at least one above."""
        try:
            weights = np.array(actions, dtype=float, order="C")
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.shape != (self.n_runs, self.n_arms) or not np.all(abs(weights) <= 1 + 1e-6):
            raise ValueError(
                f"an action must be {self.n_arms} weights in [-1, 1], such as an agent's "
                f"probabilities(); got {checks.shown(actions)}"
            )
        weights = np.maximum(weights, 0)
        weights[~weights.any(axis=1)] = 1
        return weights

    def pulls_after(self, steps: Any) -> Any:
        """Return the visitors in so many batches."""
        return steps * self.horizon // self.n_steps

    def begin(self, keys: Ints) -> None:
        """Start with no visitors."""
        self._keys = keys
        self.visitors, self.conversions = np.zeros((2, self.n_runs, self.n_arms))

    def step(self, t: int, actions: Floats) -> tuple[Floats, Arrivals]:
        """Share out batch ``t``, and draw its conversions."""
        size = self.pulls_after(t + 1) - self.pulls_after(t)
        visitors, conversions = _draw_batch(self._keys, t, size, actions, self._rates)
        self.visitors += visitors
        self.conversions += conversions
        gaps = self._rates.max() - self._rates
        self.regret[:] = (visitors * gaps).sum(axis=1)
        self.optimal[:] = visitors[:, gaps == 0].sum(axis=1)
        deviations = conversions * (visitors - conversions) / np.maximum(visitors, 1)
        return conversions.sum(axis=1), (visitors, conversions, deviations)


@kernel
def _draw_batch(
    keys: Ints, t: int, size: int, weights: Floats, rates: Floats
) -> tuple[Ints, Floats]:
    visitors, conversions = np.empty(weights.shape, dtype=np.int64), np.empty(weights.shape)
    for run in range(len(keys)):
        key, left, weight_left = derive(keys[run], t), size, weights[run].cumsum()
        for arm in range(len(rates) - 1, -1, -1):  # a multinomial, as binomials of those left
            share = weights[run, arm] / weight_left[arm] if left else 0.0
            visitors[run, arm] = binomial(derive(key, 2 * arm), left, share)
            conversions[run, arm] = binomial(
                derive(key, 2 * arm + 1), visitors[run, arm], rates[arm]
            )
            left -= visitors[run, arm]
    return visitors, conversions
