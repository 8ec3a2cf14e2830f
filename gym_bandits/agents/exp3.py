"""Exp3."""

from gym_bandits.agents.memory import Remembering, end_step, slot_of
from gym_bandits.agents.preferences import PreferenceAgent
from gym_bandits.agents.rules import with_exploration
from gym_bandits.core.helpers import inlined
from gym_bandits.kernels import Actions, Number, Outcomes, State, View


class Exp3(Remembering, PreferenceAgent, name="exp3"):
    """Exponential weights, which assume nothing of how rewards in [0, 1] come about.

    Auer, Cesa-Bianchi, Freund and Schapire (2002): p = (1 − γ) softmax(G) + γ/K, and after a reward
    r from arm a, G[a] += γ r / (K p[a]). On a delayed bandit, p[a] is the probability at which the
    arm was drawn. A trial does not say which patient an outcome is from, so there it is the present
    one.

    Args:
        n_arms: The number of arms.
        gamma: The share of decisions made at random, which also sets the step size.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """

    bounded = True

    gamma = Number(0.1, 1e-9, 1, grid=(0.01, 0.02, 0.05, 0.1, 0.2, 0.4))

    @property
    def memory_width(self) -> int:
        """A decision's probabilities are kept."""
        return self.n_arms

    @staticmethod
    def exploration(state: State) -> float:
        """Return the floor's share of decisions, and γ of the rest."""
        return with_exploration(state, state.gamma)

    @staticmethod
    def choose(state: State, view: View, actions: Actions) -> None:
        """Draw each run's arm, and keep the probabilities."""
        PreferenceAgent.choose(state, view, actions)
        slot = slot_of(state, 0)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                state.memory[slot, arm, run] = _probability(state, arm, run)

    @staticmethod
    def learn(state: State, outcomes: Outcomes) -> None:
        """Raise the preferences of the arms that paid."""
        PreferenceAgent.learn(state, outcomes)
        for i in range(outcomes.n):
            arm, run, age = outcomes.arms[i], outcomes.runs[i], outcomes.ages[i]
            p = state.memory[slot_of(state, age), arm, run] if age else 0.0
            p = p or _probability(state, arm, run)
            state.preferences[arm, run] += state.gamma * outcomes.sums[i] / (state.n_arms * p)
        PreferenceAgent.normalise(state)
        end_step(state)


@inlined
def _probability(state: State, arm: int, run: int) -> float:
    share = state.rules.exploration(state)
    return share / state.n_arms + (1 - share) * state._policy[arm, run]
