"""What a table of counts says. The winner, lifts, intervals and chances come from one score."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import special

from gym_bandits.core.arrays import Bools, Floats
from gym_bandits.experiments.ab.rule import Rule
from gym_bandits.stats import scores
from gym_bandits.stats.estimate import ratio
from gym_bandits.stats.traffic import MISMATCH, mismatch_evidence, split_moved

_TAILS = np.array([0.025, 0.975])
_NOISE = np.linspace(-7, 7, 141)  # a grid for integrals over a standard normal
_FEW_EVENTS = 5
_WIDEST = 30.0  # the log ratio beyond which an interval has no end
MOST_TRAFFIC = 100  # the multiple of the traffic so far, up to which it is projected


@dataclass(frozen=True, eq=False)
class Evidence:
    """The verdict on a test's counts, and arrays with an entry per variant.

    Attributes:
        names: The variants' names.
        sums: Visitors, totals and sums of squares, as ``(3, n_periods, n_variants)``.
        control: The index of the control.
        rule: The rule that names a winner.
        is_binary: Whether a visitor's outcome is 0 or 1.
        lower_is_better: Whether the best variant has the lowest rate.
        planned_split: The shares that were intended, in all periods or in each.
        dated_by: Whether conversions are dated by the "visit" or the "conversion", if known.
    """

    names: tuple[str, ...]
    sums: Floats
    control: int = 0
    rule: Rule = field(default_factory=Rule)
    is_binary: bool = True
    lower_is_better: bool = False
    planned_split: Floats | None = None
    dated_by: str | None = None

    def __repr__(self) -> str:
        lifts = dict(zip(self.names, self.lifts.round(4).tolist(), strict=True))
        return f"Evidence(winner={self.winner!r}, lifts={lifts})"

    def part(self, n_periods: int, variants: Sequence[int]) -> "Evidence":
        """Return the evidence of the first periods on some variants, the first as the control."""
        names, sums = tuple(self.names[k] for k in variants), self.sums[:, :n_periods, variants]
        return replace(self, names=names, sums=sums, control=0, planned_split=None)

    @property
    def n_periods(self) -> int:
        """The number of periods."""
        return self.sums.shape[1]

    @cached_property
    def pairs(self) -> scores.Score:
        """Each variant (a row) against each other one. A positive total favours the row."""
        pairs = scores.compare_pairs(self.sums, self.rule.by_period)
        return pairs._replace(total=-pairs.total) if self.lower_is_better else pairs

    @cached_property
    def beats(self) -> Bools:
        """Whether each variant (a row) is better than each other one, by the rule."""
        return self.pairs.total >= self.rule.bound(self.pairs.information, self.n_periods)

    @property
    def winner(self) -> str | None:
        """The variant that beats every other, unless the split casts doubt on that."""
        if self.clear_best is None or self.has_mismatch or self.may_be_misdated(self.clear_best):
            return None
        return self.names[self.clear_best]

    @property
    def clear_best(self) -> int | None:
        """The index of the variant that beats every other."""
        found = np.flatnonzero(self.beats.sum(axis=1) == len(self.names) - 1)
        return int(found[0]) if len(found) else None

    @property
    def leader(self) -> int | None:
        """The index of the likeliest best variant among those with enough data, if not tied."""
        if self.clear_best is not None:
            return self.clear_best
        chances = self.chances * (~self.has_little_data | self.has_little_data.all())
        second, first = np.sort(chances)[-2:]
        return None if first - second < 1e-6 else int(chances.argmax())

    @property
    def beats_control(self) -> Bools:
        """Which variants beat the control, allowing for how many were tried."""
        total, information = (each[:, self.control] for each in self.pairs[:2])
        return total >= self.rule.bound(information, self.n_periods, len(self.names) - 1)

    @property
    def has_mismatch(self) -> bool:
        """Whether the visitors are too far from the planned split for that to be chance."""
        planned = self.planned_split
        return planned is not None and mismatch_evidence(self.sums[0], planned) >= MISMATCH

    @property
    def is_uneven(self) -> bool:
        """Whether the split is not an even one."""
        return replace(self, planned_split=np.ones(len(self.names))).has_mismatch

    def may_be_misdated(self, variant: int) -> bool:
        """Return whether late conversions and a split that moved could explain a variant's lead."""
        visitors = self.sums[0].T
        moved = (split_moved(visitors[variant], other) for other in visitors)
        return self.dated_by != "visit" and any(moved)

    def periods_disagree(self, first: int, second: int) -> bool:
        """Return whether two variants' ratio differs between periods, at the 1% level."""
        freedom = self.pairs.n_periods[first, second] - 1
        effective = min(freedom, self.pairs.information[first, second])
        spread = self.pairs.dispersion[first, second] * effective
        return bool(effective > 0 and special.chdtrc(effective, spread) < 0.01)

    @property
    def has_little_data(self) -> Bools:
        """Which variants have had, and at the overall rate could expect, under five events."""
        visitors, totals, squares = self.sums.sum(axis=1)
        events = np.nan_to_num(ratio(totals**2, squares))  # amounts count by their effective number
        return np.maximum(events, visitors * events.sum() / visitors.sum()) < _FEW_EVENTS

    def traffic_to_settle(self, variant: int) -> float:
        """Return the multiple of the traffic so far at which it would win if its leads held."""
        total, information = (np.delete(each[variant], variant) for each in self.pairs[:2])
        for multiple in np.geomspace(1, MOST_TRAFFIC, 400):
            bound = self.rule.bound(multiple * information, round(multiple * self.n_periods))
            if np.all(multiple * total >= bound):
                return float(multiple)
        return np.inf

    @property
    def observed(self) -> Floats:
        """Each variant's total over its visitors, with all periods pooled."""
        return ratio(self.sums[1].sum(axis=0), self.sums[0].sum(axis=0))

    @property
    def observed_intervals(self) -> Floats:
        """Their 95% intervals: from a flat prior for rates, and normal ones for amounts."""
        n, total, squares = self.sums.sum(axis=1)[..., None]
        if not self.is_binary:
            variance = ratio(np.maximum(squares - total**2 / n, 0), n * (n - 1))
            return total / n + special.ndtri(_TAILS) * np.sqrt(variance)
        ends = special.betaincinv(1 + total, 1 + n - total, _TAILS)
        return np.where(total == n * [0, 1], [0, 1], ends)

    @cached_property
    def ratios(self) -> Floats:
        """Each variant's rate over the control's, within periods."""
        if self.n_periods > 1:
            return scores.ratios_to(self.sums, self.control, self.rule.by_period)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.observed / self.observed[self.control]

    @property
    def lifts(self) -> Floats:
        """Each variant's rate over the control's, minus 1."""
        return self.ratios - 1

    @property
    def rates(self) -> Floats:
        """Rates that have these lifts and the overall rate. Without periods, the observed ones."""
        if self.n_periods == 1 or not np.isfinite(self.ratios).all():
            return self.observed
        rates = self.ratios * self.sums[1].sum() / (self.sums[0] * self.ratios).sum()
        return rates.clip(0, 1) if self.is_binary else rates

    @cached_property
    def lift_intervals(self) -> Floats:
        """The lifts that the rule does not reject, as ``(n_variants, 2)``."""
        ends = np.column_stack([self._interval_end(side) for side in (-1, 1)])
        ends[self.control] = 1
        return ends - 1

    def _interval_end(self, side: int) -> Floats:
        scale = np.sqrt(self.pairs.dispersion[:, self.control])

        def rejects(logs: Floats) -> Bools:
            total, information = scores.totals_at(
                self.sums, self.control, self.rule.by_period, logs
            )
            return -side * total / scale >= self.rule.bound(information, self.n_periods)

        # The search starts from no lift, so the interval always agrees with the verdict.
        zero = np.zeros(len(self.names))
        estimate = np.log(np.nan_to_num(self.ratios, nan=1).clip(*np.exp([-_WIDEST, _WIDEST])))
        farther = side * np.maximum(side * estimate, 0)
        inner = np.where(rejects(zero), estimate, farther)
        outer = np.where(rejects(zero), zero, side * _WIDEST)
        is_bounded = rejects(outer)
        for _ in range(40):
            beyond = rejects(middle := (inner + outer) / 2)
            inner, outer = np.where(beyond, inner, middle), np.where(beyond, middle, outer)
        return np.exp(np.where(is_bounded, outer, side * np.inf))

    @cached_property
    def chances(self) -> Floats:
        """Each variant's chance of being the best, if the data are taken at face value.

        A variant is best if its lead over every other is positive. The leads are taken as normal,
        and as correlated through the variant's own noise.
        """
        z, visitors = self.pairs.z, self.sums[0]
        to_control = z[:, self.control]
        z = np.where(self.pairs.n_periods > 0, z, (to_control[:, None] - to_control) / np.sqrt(2))
        logs = np.empty(len(z))
        for k in range(len(z)):
            shared = (visitors > 0) & (visitors[:, [k]] > 0)
            shares = shared * visitors / np.maximum(visitors + visitors[:, [k]], 1)
            own = ratio(shares.sum(axis=0), shared.sum(axis=0)).clip(0.01, 0.99)
            own = np.where(self.pairs.information[k] > 0, own, 0.5)
            ahead = special.log_ndtr((z[k] + np.sqrt(own) * _NOISE[:, None]) / np.sqrt(1 - own))
            logs[k] = special.logsumexp(np.delete(ahead, k, axis=1).sum(axis=1) - _NOISE**2 / 2)
        return special.softmax(logs)
