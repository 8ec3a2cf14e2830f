"""Exp3."""

from gym_bandits.agents.base.memory import Remembering, end_step, slot_of
from gym_bandits.agents.base.preferences import PreferenceAgent
from gym_bandits.agents.base.rules import with_exploration
from gym_bandits.core.helpers import inlined
from gym_bandits.kernels import Actions, Number, Outcomes, State, View


class Exp3(Remembering, PreferenceAgent, name="exp3"):
    """Exponential weights, which assume nothing of how rewards in [0, 1] come about.

    Auer, Cesa-Bianchi, Freund and Schapire (2002): p = (1 − γ) softmax(G) + γ/K, and after a reward
    r from arm a, G[a] += γ r / (K p[a]). However late the reward, p[a] is the probability at which
    the arm was drawn. Outcomes that a trial reports together share the mean of their 1/p[a].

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
        """A decision's probability is kept in its arm's place."""
        return self.n_arms

    @staticmethod
    def exploration(state: State) -> float:
        """Return the floor's share of decisions, and γ of the rest."""
        return with_exploration(state, state.gamma)

    @staticmethod
    def pick_arms(state: State, view: View, actions: Actions) -> None:
        """Draw each run's arm, and keep its probability, with 0 for the other arms."""
        PreferenceAgent.pick_arms(state, view, actions)
        slot = slot_of(state, 0)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                is_drawn = actions.arms[run] == arm
                state.memory[slot, arm, run] = is_drawn * _probability(state, arm, run)

    @staticmethod
    def learn(state: State, outcomes: Outcomes) -> None:
        """Raise the preferences of the arms that paid."""
        PreferenceAgent.learn(state, outcomes)
        for i in range(outcomes.n):
            arm, run = outcomes.arms[i], outcomes.runs[i]
            p = outcomes.probabilities[i] or _drawn_at(
                state, arm, run, outcomes.ages[i], outcomes.spans[i]
            )
            state.preferences[arm, run] += state.gamma * outcomes.sums[i] / (state.n_arms * p)
        PreferenceAgent.normalise(state)
        end_step(state)


@inlined
def _probability(state: State, arm: int, run: int) -> float:
    share = state.rules.exploration(state)
    return share / state.n_arms + (1 - share) * state._policy[arm, run]


@inlined
def _drawn_at(state: State, arm: int, run: int, age: int, span: int) -> float:
    """Return the harmonic mean of an arm's probability, over its draws among some decisions."""
    if age == 0 and span == 1:
        return _probability(state, arm, run)
    n_draws, inverses = 0, 0.0
    for back in range(int(age), min(int(age) + int(span), len(state.memory))):
        p = state.memory[slot_of(state, back), arm, run]
        if p > 0:
            n_draws, inverses = n_draws + 1, inverses + 1 / p
    return n_draws / inverses if n_draws else _probability(state, arm, run)
