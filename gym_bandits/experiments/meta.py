"""Meta-train a policy, save it, and compare it on bandits that it has not seen."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from gym_bandits.core.files import check_writable, write_atomically
from gym_bandits.experiments.comparison import Comparison, compare
from gym_bandits.experiments.contenders import META
from gym_bandits.experiments.jobs import jobs_for
from gym_bandits.experiments.runner import Execution
from gym_bandits.experiments.setting import Setting
from gym_bandits.experiments.specs import format_spec


def train_and_compare(
    env_id: str,
    path: Path,
    env_kwargs: Mapping[str, Any],
    steps: int,
    rivals: Sequence[str] | None,
    overwrite: bool,
    n_runs: int,
    seed: int,
    **execution: Unpack[Execution],
) -> Comparison:
    """Do what ``gym-bandits train`` does. All that can be checked is, before training starts."""
    from gym_bandits import sb3  # loads torch

    kwargs = {**env_kwargs, "redraw": True}
    setting = Setting(env_id, kwargs)
    rivals = rivals or ["thompson" if setting.world.binary else "thompson-gaussian", "ucb1"]
    jobs_for(setting, rivals, n_runs, seed)
    spec = format_spec(META, {"path": str(path)})
    if path.is_dir():
        raise ValueError(f"{path} is a folder; the policy needs a file name")
    folder = execution.get("checkpoint")
    kept = None if folder is None else Path(folder, "policy.zip")
    content = kept.read_bytes() if kept is not None and kept.exists() else None
    if path.exists() and not overwrite and path.read_bytes() != content:
        raise ValueError(f"{path} exists: compare it as --agent {spec}, or pass --overwrite")
    check_writable(path.parent)
    if content is None:
        progress, file = execution.get("progress", True), io.BytesIO()
        sb3.train(setting.env_id, env_kwargs, steps, seed, progress=progress).save(file)
        content = file.getvalue()
    for target in filter(None, [kept, path]):
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, content)
    comparison = compare(env_id, [spec, *rivals], kwargs, n_runs, seed, **execution)
    comparison.settings["training_steps"] = steps
    return comparison
