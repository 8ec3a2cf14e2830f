"""What all bandits share: noise around the means, and a fixed delay."""

from functools import cached_property
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Indices
from gym_bandits.core.helpers import inlined, subroutine
from gym_bandits.core.rules import Rule, compile_rule
from gym_bandits.core.scale import Scale
from gym_bandits.core.streams import fill_normals
from gym_bandits.core.struct import Constant
from gym_bandits.kernels import Actions, Cache, Choice, Integer, Outcomes, Parameter, State, Step
from gym_bandits.worlds.rewards import DISTRIBUTIONS, draw
from gym_bandits.worlds.world import World

MAX_DELAY = 10**6


class Delayable(World):
    """A world whose rewards may each come ``delay`` steps after their pull.

    A step then pays what arrives in it, and the last step waits for all that is left. ``info`` has
    the arrivals by arm as ``counts``, ``sums`` and ``squared_deviations``, and one by one as
    ``outcomes``.
    """

    delay = Integer(0, 0, MAX_DELAY)

    def configure(self) -> dict[str, Any]:
        """Make room for the pulls that await their reward. It needs ``n_arms``."""
        self.delayed = self.delay > 0
        if not self.delayed:
            return {}
        self.lag = min(self.delay, self.horizon - 1)
        checks.fits("delay × 4 × runs", self.lag + 1, 4, self.n_runs)
        self.single_outcomes = Outcomes.with_room(self.n_runs, self.lag + 1)
        return {"waiting": np.zeros((self.lag + 1, 2, self.n_runs)), "each": self.single_outcomes}

    @cached_property
    def compiled_step(self) -> Rule:
        """The rule ``step``, with any delay, compiled."""
        name = "delayed_step" if self.delayed else "step"
        return compile_rule(name, self.state, 0, self.actions, self.result)

    def values_per_run(self) -> int:
        """A run also keeps the pulls that wait."""
        return super().values_per_run() + 8 * self.lag

    @staticmethod
    def delayed_step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Play step ``t``, and replace its rewards by those that fall due."""
        state.rules.step(state, t, actions, result)
        waiting, each, size, n = state.waiting, state.each, len(state.waiting), 0
        for run in range(state.n_runs):
            waiting[t % size, 0, run], waiting[t % size, 1, run] = (
                actions.arms[run],
                result.rewards[run],
            )
        first = t - (size - 1)
        n_due = size if t + 1 == state.horizon else int(first >= 0)
        result.outcomes.n = 0
        for run in range(state.n_runs):
            result.rewards[run] = 0.0
            for pull in range(first, first + n_due):
                each.runs[n], each.ages[n], each.counts[n] = run, t - pull, 1.0
                each.arms[n], each.sums[n] = (
                    waiting[pull % size, 0, run],
                    waiting[pull % size, 1, run],
                )
                result.rewards[run] += each.sums[n]
                n += 1
            if n_due == 1:
                _put(result.outcomes, run, each.arms[n - 1], 1.0, each.sums[n - 1], 0.0)
            elif n_due:
                _put_groups(
                    result.outcomes,
                    run,
                    each.arms[n - n_due : n],
                    each.sums[n - n_due : n],
                    state.n_arms,
                )
        each.n = n


@inlined
def _put(groups: Outcomes, run: int, arm: int, count: float, total: float, spread: float) -> None:
    i = groups.n
    groups.runs[i], groups.arms[i], groups.counts[i] = run, arm, count
    groups.sums[i], groups.deviations[i] = total, spread
    groups.n = i + 1


@subroutine
def _put_groups(groups: Outcomes, run: int, arms: Indices, rewards: Floats, n_arms: int) -> None:
    counts, sums, spreads = np.zeros(n_arms), np.zeros(n_arms), np.zeros(n_arms)
    for i in range(len(arms)):
        counts[arms[i]] += 1
        sums[arms[i]] += rewards[i]
    for i in range(len(arms)):
        spreads[arms[i]] += (rewards[i] - sums[arms[i]] / counts[arms[i]]) ** 2
    for arm in range(n_arms):
        if counts[arm]:
            _put(groups, run, arm, counts[arm], sums[arm], spreads[arm])


class NoisyArms(Delayable):
    """Arms that pay their mean plus noise from ``distribution``, with deviation ``sigma``."""

    usual_sigma = 0.1

    sigma: Any = Parameter()
    distribution = Choice("normal", DISTRIBUTIONS)
    _noise = Cache()

    def configure(self) -> dict[str, Any]:
        """Settle the arms' deviations. It needs ``n_arms``."""
        self.binary = self.distribution == "bernoulli"
        sigmas, has_own_reward = self._checked_sigmas(), type(self).reward is not NoisyArms.reward
        return super().configure() | {
            "sigmas": sigmas,
            "has_one_sigma": int(np.ptp(sigmas) == 0),
            "has_normal_noise": Constant(self.distribution == "normal" and not has_own_reward),
        }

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
    def sigmas(self) -> Floats | None:
        """Each arm's standard deviation if rewards are normal, and else None."""
        return self.state.sigmas if self.state.has_normal_noise else None

    @property
    def mean_limits(self) -> tuple[float, ...]:
        """The lowest and highest mean that the distribution allows, if it has limits."""
        limits = {"bernoulli": (0, 1), "inverse-gaussian": (1e-15, checks.MAX_MAGNITUDE)}
        return limits.get(self.distribution, ())

    def scale_between(self, lowest: float, highest: float) -> Scale | None:
        """Return the scale of rewards whose means lie in a range, unless a subclass draws them."""
        if self.has_own_rewards:
            return None
        return Scale() if self.binary else Scale.of(lowest, highest, float(self.state.sigmas.max()))

    @property
    def has_own_rewards(self) -> bool:
        """Whether a subclass has changed how rewards are drawn."""
        return type(self).reward is not NoisyArms.reward or type(self).step is not World.step

    def _checked_sigmas(self) -> Floats:
        sigma = self.sigma
        if self.binary and sigma is not None:
            raise ValueError("bernoulli rewards take no sigma: their means fix their variance")
        if isinstance(sigma, str) or not np.iterable(sigma):
            return np.full(
                self.n_arms, checks.number("sigma", self.usual_sigma if sigma is None else sigma, 0)
            )
        sigmas = checks.per_arm("sigma", sigma, 0)
        if len(sigmas) != self.n_arms:
            raise ValueError(
                f"sigma must be one number or one per arm ({self.n_arms}), got {len(sigmas)}"
            )
        return sigmas
