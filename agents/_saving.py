"""An agent as versioned JSON."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_bandits.core import checks

if TYPE_CHECKING:
    from agents._agent import Agent

FORMAT, VERSION = "gymnasium-bandits agent", 1


def to_json(agent: "Agent") -> str:
    """Return all that an agent needs to go on exactly as before."""
    if agent.registry.get(agent.name) is not type(agent):
        raise ValueError(
            f"{type(agent).__name__} has no name of its own, so it could not be loaded"
        )
    state = {
        name.lstrip("_"): np.ma.masked_equal(values, np.inf).tolist()
        for name, values in agent._state().items()
    }
    content = {
        "format": FORMAT,
        "version": VERSION,
        "agent": agent.name,
        "n_arms": agent.n_arms,
        "n_runs": agent.n_runs,
        "parameters": {name: getattr(agent, name) for name in agent.defaults()},
        "seeds": [str(seed) for seed in agent._seeds],  # many JSON readers round large numbers
        "decisions": agent._decisions,
        "state": state,  # null stands for infinity
    }
    return json.dumps(content, allow_nan=False)


def from_json(text: str | bytes, registry: dict[str, type["Agent"]]) -> "Agent":
    """Rebuild an agent, or raise ValueError."""
    try:
        saved = json.loads(text)
        checks.format_version(saved, FORMAT, VERSION)
        cls = registry[checks.one_of("the agent", saved["agent"], registry)]
        seeds = [int(seed) for seed in saved["seeds"]]
        agent = cls(saved["n_arms"], n_runs=saved["n_runs"], seed=seeds, **saved["parameters"])
        agent._decisions = checks.whole("decisions", saved["decisions"], 0, 2**62)
        for name, values in agent._state().items():
            values[...] = _array(name.lstrip("_"), saved["state"], values)
    except (KeyError, TypeError, json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(
            f"this is not a whole saved agent: {type(error).__name__}: {error}"
        ) from None
    counts, sums = agent._counts, agent._sums
    if counts.min() < 0 or (agent.bounded and np.any((sums < 0) | (sums > counts))):
        raise ValueError("the saved counts and sums are impossible")
    return agent


def _array(name: str, state: dict[str, Any], fresh: np.ndarray) -> np.ndarray:
    values = np.array(state[name], dtype=float)  # null becomes NaN
    if values.shape != fresh.shape or np.any(~np.isfinite(values) & np.isfinite(fresh)):
        raise ValueError(f"the saved {name} must be numbers of shape {fresh.shape}")
    return np.where(np.isnan(values), np.inf, values)
