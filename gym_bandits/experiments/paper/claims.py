"""The paper's claims, each with a verdict computed from the runs."""

from collections.abc import Iterable, Mapping
from itertools import permutations
from typing import NamedTuple

import numpy as np

from gym_bandits.experiments.paper import full
from gym_bandits.experiments.paper.benchmark import AGENTS, ARMS, CELLS, SIGMAS, Cell
from gym_bandits.run.results import Result, Results, ranking
from gym_bandits.stats.estimate import Estimate

HOLDS, PARTLY, FAILS = "holds", "partly", "does not hold"
_HEURISTICS, _UCB = ("epsilon-greedy", "softmax"), ("ucb1", "ucb1-tuned")

Parts = Mapping[str, Results]


class Claim(NamedTuple):
    """What the paper says, our verdict, the evidence, and the rule behind the verdict."""

    text: str
    verdict: str
    evidence: str
    rule: str


def claims(parts: Parts) -> list[Claim]:
    """Judge every claim on the paper's six agents, retuned and on fresh runs."""
    cells = {cell: {a: parts[f"{cell}, retuned"][a] for a in AGENTS} for cell in CELLS}
    by_cell = [
        _heuristics_win(cells),
        _softmax_halves(cells),
        _ucb_niche(cells),
        _pursuit_last(cells),
    ]
    return [*by_cell, _only_k_and_sigma(parts), _mistuning(parts)]


def _verdict(holds: bool, partly: bool) -> str:
    return HOLDS if holds else PARTLY if partly else FAILS


def _beats(one: Result, other: Result) -> bool:
    difference = one.minus(other)
    return difference.is_clear and difference.mean < 0


def _outdoes(results: Results, group: Iterable[str], rivals: Iterable[str]) -> bool:
    """Whether one of a group clearly beats every rival."""
    return any(all(_beats(results[a], results[b]) for b in rivals) for a in group)


def _where(cells: list[Cell]) -> str:
    """Count settings, in all and by σ."""
    by_sigma = ", ".join(f"{sum(c.sigma == s for c in cells)} at σ={s:g}" for s in SIGMAS)
    return f"{len(cells)} of {len(CELLS)} settings" + (f" ({by_sigma})" if cells else "")


def _heuristics_win(cells: Mapping[Cell, Results]) -> Claim:
    won = [c for c, r in cells.items() if _outdoes(r, _HEURISTICS, _UCB)]
    return Claim(
        "Simple heuristics beat the UCB family in most settings.",
        _verdict(len(won) > 6, len(won) >= 3),
        f"ε-greedy or softmax clearly beats both UCB1 and UCB1-Tuned in {_where(won)}.",
        "Holds above 6 settings; partly from 3.",
    )


def _softmax_halves(cells: Mapping[Cell, Results]) -> Claim:
    halved = [
        c
        for c, r in cells.items()
        if 2 * r["softmax"].estimate().mean <= r["ucb1-tuned"].estimate().mean
    ]
    return Claim(
        "Softmax has at least 50% less regret than UCB1-Tuned in almost all settings.",
        _verdict(len(halved) >= 10, len(halved) >= 6),
        f"It does in {_where(halved)}.",
        "Holds from 10 settings; partly from 6.",
    )


def _ucb_niche(cells: Mapping[Cell, Results]) -> Claim:
    niche = [c for c, r in cells.items() if _outdoes(r, _UCB, _HEURISTICS)]
    suits = Cell(ARMS[0], SIGMAS[-1]) in niche and all(
        c.sigma == SIGMAS[-1] and c.n_arms < ARMS[-1] for c in niche
    )

    def degrades_most(sigma: float) -> str:
        few, many = cells[Cell(ARMS[0], sigma)], cells[Cell(ARMS[-1], sigma)]
        return max(
            AGENTS, key=lambda agent: many[agent].estimate().mean - few[agent].estimate().mean
        )

    fastest = sum(degrades_most(sigma) in _UCB for sigma in SIGMAS)
    return Claim(
        "UCB suits few arms and high variance, and degrades fastest with K.",
        _verdict(suits and fastest == len(SIGMAS), suits or fastest == len(SIGMAS)),
        "A UCB agent clearly beats ε-greedy and softmax at "
        f"{'; '.join(map(str, niche)) or 'no setting'}. From K=2 to 50, a UCB agent's regret rises "
        f"the most at {fastest} of {len(SIGMAS)} values of σ.",
        "Holds if UCB wins at K=2, σ=1, wins only at σ=1 with K under 50, and rises the most at "
        "every σ; partly if its wins or its rise are so.",
    )


def _pursuit_last(cells: Mapping[Cell, Results]) -> Claim:
    last = [cell for cell, results in cells.items() if ranking(results)[-1] == "pursuit"]
    return Claim(
        "Pursuit is the worst.",
        _verdict(len(last) > 6, len(last) >= 3),
        f"It has the most regret in {_where(last)}.",
        "Holds above 6 settings; partly from 3.",
    )


def _only_k_and_sigma(parts: Parts) -> Claim:
    usual = parts[str(full.SIDE_CELL)]
    ordered = [(a, b) for a, b in permutations(AGENTS, 2) if _beats(usual[a], usual[b])]
    reversals = [
        f"{b} passes {a} with {name}"
        for name in full.VARIANTS
        for a, b in ordered
        if _beats(parts[name][b], parts[name][a])
    ]
    same_winner = sum(ranking(parts[name])[0] == ranking(usual)[0] for name in full.VARIANTS)
    return Claim(
        "Only K and σ move the ranking, not the distribution of rewards or of means.",
        _verdict(not reversals, same_winner == len(full.VARIANTS)),
        f"At {full.SIDE_CELL} and the paper's parameters, the winner is the same in {same_winner} "
        f"of {len(full.VARIANTS)} variants. Clear reversals: {'; '.join(reversals) or 'none'}.",
        "Holds with no clear reversal; partly if the winner stays.",
    )


def mistuning_costs(parts: Parts) -> dict[tuple[Cell, Cell, str], Estimate]:
    """Return the extra regret from the next σ's parameters, as a share of the tuned regret."""
    costs = {}
    for cell, other in full.mistunings():
        for agent, result in parts[f"{cell}, tuned for {other}"].items():
            tuned = parts[f"{cell}, retuned"][agent].total_regret
            factor = result.total_regret.mean() / tuned.mean()
            # The delta method: these residuals carry the error of a ratio of paired means.
            residuals = (result.total_regret - factor * tuned) / tuned.mean()
            costs[cell, other, agent] = Estimate.of(residuals + factor - 1)
    return costs


def _mistuning(parts: Parts) -> Claim:
    costs = [cost.mean for cost in mistuning_costs(parts).values()]
    low, median, high = np.percentile(costs, [25, 50, 75])
    return Claim(
        "Mistuning costs about 20%.",
        _verdict(0.1 <= median <= 0.3, low <= 0.2 <= high),
        f"Parameters tuned for a σ ten times off add a median of {median:z.0%} to the regret, with "
        f"quartiles {low:z.0%} and {high:z.0%} and a worst case of {max(costs):z.0%}.",
        "Holds with a median from 10% to 30%; partly if 20% is between the quartiles.",
    )
