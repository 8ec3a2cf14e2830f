"""What a world must supply to become a pair of Gymnasium envs, and to be played by ``compare``."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Bools, Floats, Indices, Ints
from gym_bandits.core.declared import Declared
from gym_bandits.core.rules import Rule, compile_rule
from gym_bandits.core.scale import Scale
from gym_bandits.core.step import arm_array
from gym_bandits.core.streams import Purpose, Seed, derive_all, keys_for, seed_array
from gym_bandits.kernels import (
    Actions,
    Array,
    Integer,
    Outcomes,
    Parameter,
    State,
    Step,
    View,
    derive,
)


class World(Declared):
    """The rules and the truth of a block of independent runs that move in step.

    A subclass sets ``n_arms``, declares its parameters, and fills in the rule ``reward``. It sets
    ``state.means[arm, run]`` in ``start`` or, if they change, in the rule ``update_means``. The
    state also has ``n_arms``, ``n_runs``, ``horizon`` and the episode's random ``keys``.

    Args:
        n_runs: The size of the block.
        **parameters: The declared parameters. Every world has ``horizon``, the pulls in an episode.

    Attributes:
        actions: Where the next step's actions go.
        result: What the last step brought.
        names: The arms' names.
        binary: Whether every outcome is known to be 0 or 1.
        note: What reports must say of where its numbers come from.
    """

    name = "the environment"
    default_observation: ClassVar[str] = "constant"
    delayed: Any = False  # whether outcomes come later than the pulls that caused them
    batched: ClassVar[bool] = False  # whether an action is a split, not an arm
    stops_early: ClassVar[bool] = False  # whether a run may end before the last step
    unit = "pull"

    most_runs: ClassVar[int] = checks.MAX_RUNS  # that are played together
    seconds_per_pull: ClassVar[float] = 0.0  # a rough guess, where it is slow

    n_arms: Any
    n_features: Any = 0  # of the context, which the rules keep in state.contexts[feature, run]
    horizon: Any = Integer(1000, 1, checks.MAX_HORIZON)
    redraw: Any = False  # whether each episode has new means
    names: Any = ()
    binary = False
    lag = 0  # the most steps by which an outcome is late
    single_outcomes: Outcomes | None = None  # if all are equally late, the last step's one by one
    pending: Ints | None = None  # if they are not, each run's pulls that still await theirs
    note = ""

    def __init__(self, n_runs: int, /, **parameters: Any) -> None:
        self.n_runs = n_runs
        self._set_parameters(parameters)
        fields = self.configure()
        n_arms = checks.whole("n_arms", getattr(self, "n_arms", None), 2, checks.MAX_ARMS)
        checks.fits("arms × runs", n_arms, n_runs)
        common = {
            "n_arms": n_arms,
            "horizon": self.horizon,
            "changing": int(self.changing),
            "keys": np.zeros(n_runs, dtype=np.int64),
            "means": np.zeros((n_arms, n_runs)),
            "best": np.zeros(n_runs),
            "contexts": np.ones((self.n_features or 1, n_runs)),
        }
        self._build_state(n_runs, **common | fields)
        self.actions, rewards = Actions(n_runs, n_arms if self.batched else 0), np.zeros(n_runs)
        if self.reports_arrivals:
            self.result = Step(rewards, Outcomes.with_room(n_runs, n_arms))
        else:
            self.result = Step(rewards, Outcomes.of_pulls(self.actions.arms, rewards))
        self._stream: Ints | None = None
        self._episode = 0
        self._settle_means()

    # What a subclass fills in.

    def configure(self) -> dict[str, Any]:
        """Check the parameters against each other, and return further fields for the state."""
        return {}

    def start(self, keys: Ints) -> None:
        """Prepare an episode, in Python. ``keys`` has one random key per run."""

    @staticmethod
    def reward(state: State, key: int, mean: float, arm: int, run: int) -> float:
        """Draw one pull's reward, which must have this mean, from its random key."""
        return mean

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Set the means of step ``t``, which counts from 0."""

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Play step ``t``: fill in each run's reward and regret, and move on to the next means."""
        arms, regret, rewards = actions.arms, result.regret, result.rewards
        for run in range(state.n_runs):
            rewards[run] = state.means[arms[run], run]
        for run in range(state.n_runs):
            regret[run] = state.best[run] - rewards[run]
            result.optimal[run] = rewards[run] == state.best[run]
        state.rules.draw_rewards(state, t, arms, rewards)
        if state.changing and t + 1 < state.horizon:
            World.move_to(state, t + 1)

    @staticmethod
    def draw_rewards(state: State, t: int, arms: Indices, values: Floats) -> None:
        """Replace the mean of each run's pull by its reward."""
        for run in range(state.n_runs):
            key = derive(state.keys[run], t)
            values[run] = state.rules.reward(state, key, values[run], arms[run], run)

    @staticmethod
    def move_to(state: State, t: int) -> None:
        """Set the means of step ``t``, and each run's best."""
        state.rules.update_means(state, t)
        for run in range(state.n_runs):
            state.best[run] = state.means[0, run]
        for arm in range(1, state.n_arms):
            for run in range(state.n_runs):
                state.best[run] = max(state.best[run], state.means[arm, run])

    # What envs and the loop use.

    @property
    def changing(self) -> bool:
        """Whether the means change within an episode."""
        return type(self).update_means is not World.update_means

    @property
    def reports_arrivals(self) -> bool:
        """Whether a step's outcomes are other than the reward of the arm just pulled."""
        return self.delayed or self.batched

    @property
    def reward_range(self) -> tuple[float, float] | None:
        """The lowest and the highest outcome to expect, or None if that is not known."""
        return (0.0, 1.0) if self.binary else None

    @property
    def scale(self) -> Scale | None:
        """The scale of the rewards, or None if a pilot must find it."""
        return Scale() if self.binary else None

    @property
    def sigmas(self) -> Floats | None:
        """Each arm's standard deviation if rewards are normal, and else None."""
        return None

    @property
    def has_fixed_means(self) -> bool:
        """Whether ``true_means`` describes the arms as such, and not in one context only."""
        return not self.n_features

    @property
    def n_steps(self) -> int:
        """The steps in an episode."""
        return self.horizon

    @property
    def arm_names(self) -> tuple[str, ...]:
        """The arms' names, which are their numbers unless the world has others."""
        return tuple(self.names or (f"arm {arm}" for arm in range(self.n_arms)))

    @property
    def true_means(self) -> Floats:
        """A copy of the expected rewards, ``(n_runs, n_arms)``."""
        return self.by_run(self.state.means)

    @cached_property
    def view(self) -> View:
        """What agents may see, unless they ask for statistics."""
        return View(self.n_runs, contexts=self.state.contexts)

    @cached_property
    def compiled_step(self) -> Rule:
        """The rule ``step``, compiled."""
        return compile_rule("step", self.state, 0, self.actions, self.result)

    def reset(self, seed: Seed = None) -> None:
        """Start the first episode of ``seed``'s stream or, given None, the stream's next one."""
        if seed is not None or self._stream is None:
            self._stream, self._episode = keys_for(seed_array(seed, self.n_runs), Purpose.NOISE), 0
        self.state.keys = keys = derive_all(self._stream, self._episode)
        self._episode += 1
        for name, array in self.declared(Array).items():
            getattr(self.state, name)[...] = array.start(self)
        self.start(keys)
        self._settle_means()

    def set_actions(self, actions: Any) -> None:
        """Take an action for each run, or raise ValueError."""
        self.actions.arms[:] = arm_array("action", actions, self.n_arms, self.n_runs)

    def show_contexts(self) -> None:
        """Note that an agent reads ``state.contexts``."""

    def close(self) -> None:
        """Release what the runs hold."""

    def loaded_arguments(self) -> dict[str, Any]:
        """Return arguments that make this world again without reading any file."""
        return {}

    def finished(self) -> Bools:
        """Return the runs that have stopped early."""
        return np.zeros(self.n_runs, dtype=bool)

    def pulls_made(self) -> Any:
        """Return the pulls of a finished episode, for all runs or for each."""
        return self.horizon

    def pulls_after(self, steps: Ints) -> Ints:
        """Return how many pulls a run has made after so many steps."""
        return steps

    def values_per_run(self) -> int:
        """Return roughly how many numbers a run keeps, which bounds the size of a block."""
        declared = sum(getattr(self.state, name).size for name in self.declared(Array))
        return self.n_arms + self.n_features + declared // self.n_runs

    @classmethod
    def arguments(cls) -> list[str]:
        """Return the parameters for users: all but those by which an id sets a ``default_``."""
        return [name for name in cls.defaults() if not name.startswith("default_")]

    def _settle_means(self) -> None:
        if self.changing:
            compile_rule("move_to", self.state, 0)(self.state, 0)
        else:
            self.state.means.max(axis=0, out=self.state.best)

    def _assign(self, parameter: Parameter[Any], value: Any) -> None:
        if "state" in vars(self):
            raise AttributeError(f"{parameter.name} cannot change once the env is made")
        self.parameters[parameter.name] = value


class SplitWorld(World):
    """A world whose action gives each arm a weight, by which a batch is split."""

    batched = True

    def set_actions(self, actions: Any) -> None:
        """Take each run's weights, with none below zero and at least one above."""
        try:
            weights = np.array(actions, dtype=float)
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.shape != (self.n_runs, self.n_arms) or not np.all(abs(weights) <= 1 + 1e-6):
            raise ValueError(
                f"an action must be {self.n_arms} weights in [-1, 1], such as an agent's "
                f"probabilities(); got {checks.shown(actions)}"
            )
        weights = np.maximum(weights, 0)
        weights[~weights.any(axis=1)] = 1
        self.actions.split[:] = weights.T
