"""What all agents share: seeds, the floor, and the counts and means of each arm."""

import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from agents._feedback import Feedback
from agents._saving import from_json, to_json
from gym_bandits.core import checks
from gym_bandits.core.arrays import Bools, Floats, Ints
from gym_bandits.core.files import write_atomically
from gym_bandits.core.jit import kernel
from gym_bandits.core.outcomes import REDRAWN, Outcomes, add_to_means
from gym_bandits.core.streams import (
    Purpose,
    Seed,
    derive,
    derive_all,
    keys_for,
    seed_array,
    uniform,
)

# The sub-streams of an agent's key.
CHOICES, FLOORS, SAMPLES = range(3)


class Agent(ABC):
    """A bandit algorithm for one run, or for a block of independent runs.

    A subclass supplies ``_choose`` and ``_probabilities``, usually through ``IndexAgent`` or
    ``WeightedAgent``. If it keeps more than counts and means, it extends ``_start`` and
    ``_learn``. Its state is float arrays with the run as their last axis. Declaring it as
    ``class Mine(IndexAgent, name="mine")`` gives it a name for specs.

    Args:
        n_arms: The number of arms.
        floor: The least probability of any arm, at most 1/K: p′ = floor + (1 − K·floor)·p.
        n_runs: None takes and gives scalars; a number, arrays with one entry a run.
        seed: One a run, or one number, which gives run ``i`` the seed ``seed + i``.
    """

    registry: ClassVar[dict[str, type["Agent"]]] = {}
    name: ClassVar[str] = "agent"
    grid: ClassVar[Mapping[str, tuple[float, ...]]] = {}  # the values that `tune` tries
    bounded: ClassVar[bool] = False  # whether rewards must lie in [0, 1]
    unfit_for_batches: ClassVar[str] = ""  # why its probabilities are no sound split of a batch

    initial_value = 0.0  # an arm's mean before its first outcome

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name is not None:
            cls.name = name
            Agent.registry[name] = cls

    def __init__(
        self,
        n_arms: int,
        *,
        floor: float = 0.0,
        n_runs: int | None = None,
        seed: Seed = None,
        **unknown: Any,
    ) -> None:
        if unknown:
            checks.known_parameters(self.name, unknown, [*self.defaults(), "n_runs", "seed"])
        self.n_arms = checks.whole("n_arms", n_arms, 2, checks.MAX_ARMS)
        self.floor = checks.number("floor", floor, 0, 1 / self.n_arms)
        self.n_runs = None if n_runs is None else checks.whole("n_runs", n_runs, 1, checks.MAX_RUNS)
        self._shape = (self.n_arms, self.n_runs or 1)
        checks.fits("arms × runs", *self._shape)
        self._feedback = Feedback(self.n_arms, self.n_runs, self.name if self.bounded else None)
        self._seed(seed)
        self._start()

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Return the parameters of the rule, which a spec may set, with their defaults."""
        own = checks.parameter_names(cls, but=["n_arms", "floor", "n_runs", "seed"])
        parameters = inspect.signature(cls).parameters
        return {**{name: parameters[name].default for name in own}, "floor": 0.0}

    def reset(self, seed: Seed = None) -> None:
        """Forget everything. A seed restarts the random stream; without one it carries on."""
        if seed is not None:
            self._seed(seed)
        self._start()

    def act(self, obs: Any = None) -> Any:
        """Return an arm for each run. Classic agents ignore the observation."""
        arms = self._choose()
        if share := self._exploration():
            _explore(arms, self.n_arms, share, self._keys[FLOORS], self._decisions)
        self._decisions += 1
        return arms.item() if self.n_runs is None else arms

    def update(self, arm: Any, reward: Any, info: Mapping[str, Any]) -> None:
        """Learn from one step of an env. Bad input raises ValueError and changes nothing.

        Args:
            arm: The action that was taken.
            reward: The step's reward.
            info: The step's ``info``. Where it carries arrivals, they are learnt from in place of
                ``arm`` and ``reward``. A run that it marks as reset learns nothing, and one that
                it marks as redrawn starts afresh.
        """
        if type(info) is not dict and not isinstance(info, Mapping):
            raise ValueError(f"info must be the step's info dict, got {checks.shown(info)}")
        feedback = self._feedback
        if not info:
            self._learn(feedback.of_pulls(arm, reward))
            return
        if self.unfit_for_batches and feedback.is_split(arm):
            raise ValueError(f"{self.name} cannot split a batch: {self.unfit_for_batches}")
        outcomes = feedback.of_step(arm, reward, info)
        if REDRAWN not in info:
            self._learn(outcomes)
            return
        # Under same-step autoreset the outcomes are the old bandit's, so they go with it.
        redrawn = feedback.mask(info, REDRAWN)
        stale = redrawn & feedback.mask(info, "_final_info")
        self._forget(redrawn)
        self._learn(outcomes.of_runs(~stale))

    def record(self, arm: Any, reward: Any) -> None:
        """Learn one outcome for each run, outside any env."""
        self._learn(self._feedback.of_pulls(arm, reward))

    def record_counts(self, counts: Any, sums: Any, squared_deviations: Any = None) -> None:
        """Learn many outcomes at once, outside any env. They add to those already recorded.

        Args:
            counts: Each arm's new outcomes, such as visitors.
            sums: Their sum, such as conversions.
            squared_deviations: Their squared deviations from their mean. Without these, each
                outcome is taken to be 0 or 1.
        """
        self._learn(self._feedback.of_totals(counts, sums, squared_deviations))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the agent as versioned JSON, atomically."""
        write_atomically(Path(path), to_json(self).encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved agent, which goes on exactly as the original would have."""
        agent = from_json(Path(path).read_bytes(), cls.registry)
        if not isinstance(agent, cls):
            raise ValueError(f"{path} holds {agent.name}, not {cls.name}")
        return agent

    def probabilities(self) -> Floats:
        """Return the chance that ``act`` picks each arm. It uses none of the agent's randomness."""
        share = self._exploration()
        return self._by_run(share / self.n_arms + (1 - share) * self._probabilities())

    @property
    def counts(self) -> Ints:
        """The outcomes seen of each arm."""
        return self._by_run(self._counts).astype(np.int64)

    @property
    def means(self) -> Floats:
        """Each arm's mean reward so far."""
        return self._by_run(self._means)

    @abstractmethod
    def _choose(self) -> Ints:
        """Return a new array of the rule's arm for each run, before the floor."""

    @abstractmethod
    def _probabilities(self) -> Floats:
        """Return the distribution of ``_choose``, ``(n_arms, n_runs)``."""

    def _exploration(self) -> float:
        """Return the share of decisions that are made uniformly at random."""
        return self.n_arms * self.floor

    def _start(self) -> None:
        """Make the state of runs that know nothing."""
        self._counts, self._sums = np.zeros(self._shape), np.zeros(self._shape)
        self._means = np.full(self._shape, self.initial_value)

    def _learn(self, outcomes: Outcomes) -> None:
        """Take in outcomes that have been checked."""
        _, cells, counts, sums, _ = outcomes
        add_to_means(cells, counts, sums, self._counts, self._sums, self._means)

    def _seed(self, seed: Seed) -> None:
        self._seeds = seed_array(seed, self._shape[1])
        key = keys_for(self._seeds, Purpose.AGENT)
        self._keys = [derive_all(key, stream) for stream in (CHOICES, FLOORS, SAMPLES)]
        self._decisions = 0

    def _state(self) -> dict[str, Floats]:
        return {
            name: value
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray) and value.dtype == float
        }

    def _forget(self, runs: Bools) -> None:
        before = self._state()
        self._start()
        for name, values in self._state().items():
            np.copyto(values, before[name], where=~runs)

    def _by_run(self, values: Floats) -> Floats:
        return values[:, 0].copy() if self.n_runs is None else values.T.copy()


@kernel
def _explore(arms: Ints, n_arms: int, share: float, keys: Ints, decision: int) -> None:
    for run in range(len(arms)):
        place = uniform(derive(keys[run], decision)) / share
        arms[run] = np.int32(place * n_arms) if place < 1 else arms[run]
