"""``Design``: the rules of a trial with interim looks, as data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, replace
from itertools import pairwise
from typing import Any

import numpy as np
import scipy

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats

CALIBRATE, OFF = "calibrate", "off"
MAX_ARMS, MAX_LOOKS, MAX_PATIENTS = 20, 500, 10**7
SUPERIOR, INFERIOR, EQUIVALENT, FUTILE = range(4)  # the rows of ``Design.thresholds``
OWN_RULES = ("thompson", "equal", "blocks")
_CONTROL_RULES = ("root", "match", "adaptive")


@dataclass(frozen=True, kw_only=True)
class Design:
    """A trial that is analysed at several looks, at each of which it may drop arms or stop.

    A threshold is one number or a list with one per look, in which "off" skips a look.

    Args:
        arms: The arms' names.
        better: Whether a "higher" or a "lower" outcome is better.
        looks: The number of patients with an outcome at each look. The last is the largest size.
        outcome: "binary" or "normal".
        control: The name of the arm that the others are compared with, or None to compare all.
        lag: The further patients who have been randomised by the time of a look.
        superiority: The probability above which an arm is superior. "calibrate" finds the value
            that gives a type I error of ``alpha``.
        inferiority: The probability below which an arm is dropped: 1 − superiority unless given.
        alpha: The type I error to calibrate to, on both sides together. So a control that is as
            good as the other arms is beaten in alpha/2, or in alpha if ``inferiority`` is given.
        boundary: The shape of a calibrated threshold: "constant" or "obrien-fleming".
        statistic: "stratified" compares arms within the stretches between looks, and so withstands
            drift. "pooled" uses the posteriors of all data, as the R package adaptr does.
        allocation: ``{"rule": "thompson"}`` allocates in proportion to P(best) ** ``power``, within
            ``minimum`` and ``maximum`` for arms other than the control. ``rescale`` widens those
            shares as arms are dropped. ``control`` is "root", "match", "adaptive" or a share. Keys
            that are left out keep their defaults: a power of 0.5, a minimum of 0.4/K and the root
            rule. The rule may also be "equal", "blocks" for permuted blocks, or the spec of an
            agent that splits batches.
        equivalence: ``probability`` and ``margin``, and optionally ``first_control_only``.
        futility: The same, for dropping arms that fail to beat the control by the margin.
    """

    arms: Sequence[str]
    better: str
    looks: Sequence[int]
    outcome: str = "binary"
    control: str | None = None
    lag: int = 0
    superiority: Any = CALIBRATE
    inferiority: Any = None
    alpha: float = 0.05
    boundary: str = "constant"
    statistic: str = "stratified"
    allocation: Any = None
    equivalence: Any = None
    futility: Any = None

    def __post_init__(self) -> None:
        def keep(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        arms = tuple(map(str, _list("arms", self.arms, 2, MAX_ARMS)))
        if len(set(arms)) < len(arms):
            raise ValueError(f"arms must have different names, got {checks.shown(arms)}")
        keep("arms", arms)
        looks = _list("looks", self.looks, 1, MAX_LOOKS)
        keep("looks", tuple(checks.whole("looks", n, len(arms), MAX_PATIENTS) for n in looks))
        if any(later <= earlier for earlier, later in pairwise(self.looks)):
            raise ValueError(f"looks must be rising numbers of patients, got {checks.shown(looks)}")
        checks.one_of("better", self.better, ["higher", "lower"])
        checks.one_of("outcome", self.outcome, ["binary", "normal"])
        checks.one_of("boundary", self.boundary, ["constant", "obrien-fleming"])
        checks.one_of("statistic", self.statistic, ["stratified", "pooled"])
        if self.control is not None:
            checks.one_of("control", self.control, arms)
        keep("lag", checks.whole("lag", self.lag, 0, MAX_PATIENTS))
        keep("alpha", checks.number("alpha", self.alpha, 0.001, 0.5))
        keep("superiority", self._threshold("superiority", self.superiority, 0.5, 1, CALIBRATE))
        if self.inferiority is not None:
            keep("inferiority", self._threshold("inferiority", self.inferiority, 0, 0.5))
        if self.boundary != "constant" and not self.needs_calibration:
            raise ValueError('boundary shapes a calibrated threshold: set superiority="calibrate"')
        keep("allocation", self._allocation())
        for name in ("equivalence", "futility"):
            keep(name, self._margin_rule(name))

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Design":
        """Return the design with these fields, naming any that is unknown or missing."""
        checks.known_parameters("a design", values, [field.name for field in fields(cls)])
        needed = {"better": '"higher" or "lower"', "arms": "a list of names"}
        for field in fields(cls):
            if field.default is MISSING and field.name not in values:
                what = needed.get(field.name, "the number of patients at each look")
                raise ValueError(f"a design needs {field.name}: {what}")
        return cls(**values)

    @property
    def needs_calibration(self) -> bool:
        """Whether a threshold for superiority has yet to be found."""
        return CALIBRATE in self._per_look(self.superiority)

    @property
    def is_one_sided(self) -> bool:
        """Whether stopping for harm has a threshold of its own, and so uses none of ``alpha``."""
        return self.control is not None and self.inferiority is not None

    @property
    def level(self) -> float:
        """How often an equal control may be beaten, or without one a tied arm be found superior."""
        return self.alpha if self.control is None or self.is_one_sided else self.alpha / 2

    @property
    def adapts(self) -> bool:
        """Whether the shares of the remaining arms depend on the outcomes."""
        allocation = self.allocation
        has_fixed_control = allocation.get("control") not in (None, "match")
        is_even = allocation["rule"] in ("equal", "blocks") or allocation.get("power") == 0
        return not (is_even or (has_fixed_control and len(self.arms) == 2))

    def calibrated(self, z: float) -> "Design":
        """Return the design with the threshold Φ(z), which a boundary applies to the last look."""
        shares = np.array(self.looks) / self.looks[-1] if self.boundary != "constant" else 1.0
        found = np.broadcast_to(scipy.special.ndtr(z / np.sqrt(shares)), len(self.looks)).tolist()
        each = [
            x if t == CALIBRATE else t
            for t, x in zip(self._per_look(self.superiority), found, strict=True)
        ]
        return replace(
            self, superiority=each[0] if len(set(each)) == 1 else each, boundary="constant"
        )

    def thresholds(self) -> Floats:
        """Return those of superiority, inferiority, equivalence and futility, by look."""

        def values(given: Any, off: float) -> Floats:
            return np.array([off if t == OFF else t for t in self._per_look(given)], dtype=float)

        superior = values(self.superiority, 1)
        inferior = 1 - superior if self.inferiority is None else values(self.inferiority, 0)
        rules = (self.equivalence, self.futility)
        return np.array(
            [superior, inferior, *(values(r["probability"] if r else OFF, 1) for r in rules)]
        )

    @property
    def randomised(self) -> tuple[int, ...]:
        """The number of patients who have been randomised at each look."""
        return tuple(min(n + self.lag, self.looks[-1]) for n in self.looks)

    def _per_look(self, threshold: Any) -> tuple[Any, ...]:
        return threshold if isinstance(threshold, tuple) else (threshold,) * len(self.looks)

    def _threshold(self, name: str, given: Any, low: float, high: float, *words: str) -> Any:
        def one(value: Any) -> Any:
            if (
                value is None
                or value is False
                or (isinstance(value, str) and value in (OFF, *words))
            ):
                return value or OFF
            try:
                return checks.number(name, value, low, high)
            except ValueError:
                allowed = " or ".join(f'"{word}"' for word in (*words, OFF))
                raise ValueError(
                    f"{name} must be a probability in [{low}, {high}], {allowed}, or a list with "
                    f"one per look; got {checks.shown(value)}"
                ) from None

        if isinstance(given, str) or not isinstance(given, Iterable):
            return one(given)
        if len(values := tuple(map(one, given))) != len(self.looks):
            raise ValueError(f"{name} has {len(values)} values for {len(self.looks)} looks")
        return values

    def _allocation(self) -> dict[str, Any]:
        given = {} if self.allocation is None else self.allocation
        given = {"rule": given} if isinstance(given, str) else _table("allocation", given)
        rule = str(given.get("rule", "thompson"))
        rivals = len(self.arms) - (self.control is not None)
        kept: dict[str, Any] = {"rule": rule, **({"control": None} if rule in OWN_RULES else {})}
        if rule == "thompson":
            kept |= {"power": 0.5, "minimum": None, "maximum": 1.0, "rescale": False}
            kept["control"] = None if self.control is None else "root"
        checks.known_parameters(f"allocation by {rule}", given, kept)
        kept |= given
        room = 1 / rivals  # the largest minimum that the control's share leaves
        if (share := kept.get("control")) == "adaptive":
            kept["control"] = None
        elif share is not None and self.control is None:
            raise ValueError("allocation.control needs a control: set control to an arm's name")
        elif isinstance(share, str):
            checks.one_of("allocation.control, unless a share,", share, _CONTROL_RULES)
        elif share is not None:
            kept["control"] = checks.number("allocation.control", share, 0.01, 0.99)
            room *= 1 - kept["control"]
        if rule == "thompson":
            kept["power"] = checks.number("allocation.power", kept["power"], 0, 10)
            least = 1 / rivals if self.control is None else 0
            kept["maximum"] = checks.number("allocation.maximum", kept["maximum"], least, 1)
            room = min(room, kept["maximum"])
            usual = min(round(0.4 / len(self.arms), 4), room)
            minimum = given.get("minimum", usual)
            kept["minimum"] = checks.number("allocation.minimum", minimum, 0, room)
            checks.flag("allocation.rescale", kept["rescale"])
        return kept

    def _margin_rule(self, name: str) -> dict[str, Any] | None:
        if (given := getattr(self, name)) is None or given is False:
            return None
        if name == "futility" and self.control is None:
            raise ValueError("futility needs a control: set control to an arm's name")
        kept = {"first_control_only": False, **_table(name, given)}
        checks.known_parameters(name, kept, ["probability", "margin", "first_control_only"])
        if not {"probability", "margin"} <= kept.keys():
            raise ValueError(f"{name} needs both probability and margin")
        widest = 1 if self.outcome == "binary" else checks.MAX_MAGNITUDE
        return {
            "probability": self._threshold(f"{name}.probability", kept["probability"], 0.5, 1),
            "margin": checks.number(f"{name}.margin", kept["margin"], 0, widest),
            "first_control_only": checks.flag(
                f"{name}.first_control_only", kept["first_control_only"]
            ),
        }


def _list(name: str, values: Any, fewest: int, most: int) -> list[Any]:
    is_list = isinstance(values, Sequence | np.ndarray) and not isinstance(values, str)
    if not is_list or not fewest <= len(values) <= most:
        raise ValueError(
            f"{name} must be a list of {fewest} to {most} values, got {checks.shown(values)}"
        )
    return list(values)


def _table(name: str, values: Any) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise ValueError(f"{name} must be a table of keys and values, got {checks.shown(values)}")
    return dict(values)
