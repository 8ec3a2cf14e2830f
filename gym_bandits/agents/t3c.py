"""T3C."""

import math

from gym_bandits.agents.base.rules import draw_number, is_allowed
from gym_bandits.agents.families.top_two import TopTwoAgent
from gym_bandits.core.samplers import fill_beta_odds, gamma_constants
from gym_bandits.core.streams import fill_normals
from gym_bandits.kernels import Actions, Cache, State, View
from gym_bandits.stats.chance_best import PYTHON_SECONDS_PER_CHANCE, fill_chances


class T3C(TopTwoAgent, name="t3c"):
    """A fair coin picks a Thompson draw, or the other arm with the least evidence against it.

    Shang, de Heide, Kaufmann, Ménard and Valko (2020): top-two transportation cost. Priors are
    flat.
    """

    python_seconds_per_chance = PYTHON_SECONDS_PER_CHANCE

    # A normal posterior's mean and deviation, or a Beta's parameters and their gamma constants.
    _posteriors = Cache(4, "n_arms")
    _chances = Cache("n_arms")
    _draws = Cache("n_arms")
    _tries = Cache(4)

    @staticmethod
    def refresh(state: State, arm: int, run: int) -> None:
        """Derive the arm's posterior."""
        TopTwoAgent.refresh(state, arm, run)
        n, total, own = state.counts[arm, run], state.sums[arm, run], state._posteriors
        if state.is_normal:
            own[0, arm, run] = state.means[arm, run]
            own[1, arm, run] = math.sqrt(state.variances[arm] / max(n, 1.0))
        else:
            own[0, arm, run], own[1, arm, run] = a, b = 1 + total, 1 + (n - total)
            own[2, arm, run], own[3, arm, run] = gamma_constants(a)[1], gamma_constants(b)[1]

    @staticmethod
    def prepare(state: State) -> None:
        """Draw every arm's mean from its posterior, or its odds, which rank the arms alike."""
        for arm in range(state.n_arms):
            number, draws = draw_number(state) * state.n_arms + arm, state._draws[arm]
            a, b = state._posteriors[0, arm], state._posteriors[1, arm]
            if state.is_normal:
                fill_normals(state._sample_keys, number, draws)
                for run in range(state.n_runs):
                    draws[run] = a[run] + b[run] * draws[run]
            else:
                c_a, c_b = state._posteriors[2, arm], state._posteriors[3, arm]
                fill_beta_odds(state._sample_keys, number, a, b, c_a, c_b, state._tries, draws)
        TopTwoAgent.prepare(state)

    @staticmethod
    def score(state: State, arm: int, run: int) -> float:
        """Return the arm's draw."""
        return state._draws[arm, run]

    @staticmethod
    def cost(state: State, evidence: float, arm: int, run: int) -> float:
        """Return the evidence itself."""
        return evidence

    @staticmethod
    def fill_leading(state: State, view: View, actions: Actions) -> None:
        """Integrate each arm's chance of being the best, once all have an outcome."""
        TopTwoAgent.fill_leading(state, view, actions)
        firsts, seconds = state._posteriors[0], state._posteriors[1]
        fill_chances(not state.is_normal, firsts, seconds, view.allowed, state._chances)
        for run in range(state.n_runs):
            has_tried_all = True
            for arm in range(state.n_arms):
                has_tried_all &= state.counts[arm, run] > 0 or not is_allowed(view, arm, run)
            for arm in range(state.n_arms if has_tried_all else 0):
                actions.split[arm, run] = state._chances[arm, run]
