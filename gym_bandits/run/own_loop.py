"""Scores an agent that steps the env itself."""

from copy import deepcopy
from typing import Any

from gym_bandits.envs.single import SingleEnv, Transition
from gym_bandits.run.scoring import Tally


class ScoredEnv(SingleEnv):
    """One run's env. Only its first episode counts.

    Args:
        seed: The noise of that episode.
        curve_points: The most points that a curve keeps.
        **kwargs: The arguments of ``SingleEnv``.
    """

    def __init__(self, seed: int, curve_points: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._seed, self._n_scored = seed, 0
        self.tally, self.finished_world = Tally(self.world, curve_points), self.world

    @property
    def _is_scoring(self) -> bool:
        return self._n_scored < self.world.n_steps

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        """Start the run's own episode, whatever the seed; after it, further ones."""
        if self._n_scored and self._is_scoring:
            raise ValueError("the agent reset the env in the middle of the episode that is scored")
        return super().reset(seed=self._seed if self._is_scoring else None)

    def step(self, action: Any) -> Transition:
        """Play a step, and score it if it belongs to the first episode."""
        transition = super().step(action)
        if self._is_scoring:
            self.tally.compiled_score(self.tally.state, self._n_scored, self.world.result)
            self._n_scored += 1
            if not self._is_scoring:  # measures read the world as this episode left it
                self.finished_world = deepcopy(self.world)
        return transition

    def check_finished(self) -> None:
        """Raise ValueError unless the first episode was played to its end."""
        if self._is_scoring:
            raise ValueError(f"the agent played {self._n_scored} of {self.world.n_steps} steps")
