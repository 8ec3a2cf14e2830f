"""An agent as versioned JSON: its parameters, its seeds and its declared arrays."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.declarations import Array
from gym_bandits.core.struct import replace_field
from gym_bandits.stats.factors import packed, padded

FORMAT, VERSION = "gymnasium-bandits agent", 4


def to_json(agent: Any) -> str:
    """Return all that an agent needs to go on exactly as before."""
    state = agent.state
    content = {
        "format": FORMAT,
        "version": VERSION,
        "agent": agent.name,
        "n_arms": agent.n_arms,
        "n_runs": agent.n_runs,
        "names": agent.names or None,
        "parameters": agent.parameters,
        "seeds": [str(seed) for seed in state._seeds],  # many JSON readers round large numbers
        "decisions": int(state.decisions),
        "state": {name: _as_lists(getattr(state, name)) for name in _saved_arrays(agent)},
        "caches": {name: _as_lists(getattr(state, name)) for name in agent.carried_caches()},
    }
    try:
        return json.dumps(content, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{agent.name} cannot be saved as JSON: {error}") from None


def _saved_arrays(agent: Any) -> dict[str, Array]:
    arrays = agent.declared(Array).items()
    return {name: a for name, a in arrays if a.saved and getattr(agent.state, name).size}


def _as_lists(values: np.ndarray) -> Any:
    """JSON has no infinity, so that is written as the text "inf" or "-inf"."""
    infinite = np.isinf(values)
    lists = values.astype(object)
    lists[infinite] = values[infinite].astype(str)
    return lists.tolist()


def from_json(text: bytes, classes: Mapping[str, Any], initialise: Callable[..., None]) -> Any:
    """Return the saved agent, or raise ValueError.

    Args:
        text: The file's content.
        classes: The agent classes by name. Nothing that a file names is ever imported.
        initialise: The base constructor. A subclass's own may take other arguments.
    """
    try:
        saved = json.loads(text)
        checks.format_version(saved, FORMAT, VERSION)
        if saved["version"] == 1:
            saved = _from_version_1(saved)
        if saved["version"] <= 2:
            saved = _from_version_2(saved)
        if saved["version"] <= 3:
            saved = _from_version_3(saved)
        agent = object.__new__(classes[checks.one_of("the agent", saved["agent"], classes)])
        common = {"n_runs": saved["n_runs"], "seed": [int(seed) for seed in saved["seeds"]]}
        initialise(
            agent, saved["n_arms"], names=saved.get("names"), **common, **saved["parameters"]
        )
        agent.state.decisions = checks.whole("decisions", saved["decisions"], 0, 2**62)
        for name, array in _saved_arrays(agent).items():
            if array.grows:
                shape = np.shape(saved["state"][name])[:-1]
                values = np.zeros((*shape, agent.state.n_runs), array.dtype)
                replace_field(agent.state, name, values)
            _fill(getattr(agent.state, name), saved["state"][name], array)
        agent.check_state()
        agent._rebuild()
        for name in saved["caches"].keys() & agent.carried_caches():
            _fill(getattr(agent.state, name), saved["caches"][name], agent.declared(Array)[name])
    except (
        KeyError,
        IndexError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
        json.JSONDecodeError,
        UnicodeDecodeError,
    ) as error:
        raise ValueError(
            f"this is not a whole saved agent: {type(error).__name__}: {error}"
        ) from None
    return agent


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 1 wrote infinity as null. It held the caches too, which are now passed over."""
    arrays = {name: np.array(values, dtype=float) for name, values in saved["state"].items()}
    state = {name: np.where(np.isnan(values), np.inf, values) for name, values in arrays.items()}
    return {**saved, "state": state}


def _from_version_2(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 2 kept a window as ``[step, place, 4, run]``, and had no intercept."""
    state, parameters = dict(saved["state"]), dict(saved["parameters"])
    n_runs = saved["n_runs"] or 1
    if {"factors", "targets", "memory"} <= state.keys():
        state |= {"context_use": [1] * n_runs, **_regressions_of_version_2(state)}
        parameters.setdefault("intercept", False)
    elif "preferences" in state:  # the present step's decision now tells which arm was drawn
        memory = np.array(state.get("memory", np.zeros((1, saved["n_arms"], n_runs))), dtype=float)
        memory[state.setdefault("steps", [0] * n_runs)[0] % len(memory)] = 0
        state["memory"] = memory
    if saved["parameters"].get("window") is not None and "position" in state:
        old, groups = np.array(state["recent"], dtype=float), []
        for run, position in enumerate(state["position"][0]):
            steps, places = np.nonzero(np.roll(old[:, :, 1, run], -position, axis=0))
            steps = (steps + position) % len(old)
            groups.append(np.column_stack([steps, old[steps, places, :, run]]))
        held = [len(own) for own in groups]
        recent = np.zeros((len(old) + max(held), 5, n_runs))
        for run, own in enumerate(groups):
            recent[: len(own), :, run] = own
        state |= {"recent": recent, "oldest": [[0] * n_runs], "n_recent": [held]}
    return {**saved, "state": state, "parameters": parameters, "caches": {}}


def _from_version_3(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 3 took all arms to be equally noisy, and did not note how outcomes were recorded."""
    state, parameters = dict(saved["state"]), dict(saved["parameters"])
    if {"within", "overall", "total"} <= state.keys():
        parameters.setdefault("noise", "equal")
    if {"factors", "weights", "variances"} <= state.keys():  # its weights had no padding
        weights, state["weights"] = state["weights"], np.zeros(np.shape(state["variances"]))
        state["weights"][..., : np.shape(weights)[-1]] = weights
    state.setdefault("recorded", [[0] * (saved["n_runs"] or 1)])
    if parameters.get("discount") is not None:  # a late conversion could round a sum past its count
        counts, sums = (np.array(state[name], dtype=float) for name in ("counts", "sums"))
        is_rounded = (sums > counts) & np.isclose(sums, counts, 1e-12, 0)
        state["sums"] = np.where(is_rounded, counts, sums)
    return {**saved, "state": state, "parameters": parameters}


def _regressions_of_version_2(state: dict[str, Any]) -> dict[str, Any]:
    """It kept the rows of L, where LLᵀ = A, and L⁻¹Σrx, with the run last."""
    rows, targets = (
        np.moveaxis(np.array(state[k], dtype=float), -1, 0) for k in ("factors", "targets")
    )
    lower = np.zeros((*targets.shape, targets.shape[-1]))
    lower[..., np.tri(targets.shape[-1], dtype=bool)] = rows
    if not np.all((diagonal := np.diagonal(lower, 0, -2, -1)) > 0):
        raise ValueError("the saved factors are impossible")
    # Inverting the transpose needs no pivoting, and so is plain substitution.
    transposed = np.linalg.inv((lower / diagonal[..., None, :]).swapaxes(-1, -2))
    variances = np.ones((*targets.shape[:-1], padded(targets.shape[-1])))
    variances[..., : targets.shape[-1]] = diagonal**-2
    weights = (transposed @ (targets / diagonal)[..., None])[..., 0]
    return {
        "factors": packed(transposed.swapaxes(-1, -2)),
        "variances": variances,
        "weights": weights,
    }


def _fill(target: np.ndarray, saved: Any, array: Array) -> None:
    try:
        values = np.array(saved, dtype=float)
    except ValueError:
        values = np.empty(0)
    if values.shape != target.shape:
        raise ValueError(f"the saved {array.name} must be numbers of shape {target.shape}")
    possible = np.all((values >= array.low) & (values <= array.high))
    if possible:
        target[...] = values if target.dtype.kind == "f" else np.array(saved, dtype=object)
    if not possible or not np.array_equal(target.astype(float), values):
        raise ValueError(f"the saved {array.name} holds impossible values")
