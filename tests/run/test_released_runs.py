"""For the same seed, each run gives what release 0.1.0 gave. Only Thompson's draws are new."""

import pytest
from helpers import stored

from gym_bandits.experiments import compare, simulate_trial
from gym_bandits.run.env_lookup import env_config


def as_released(old, specs):
    """Those releases did not set a Gaussian agent's sigma to the env's noise."""
    width = env_config(old["env"], old["env_kwargs"]).scale.width
    return {
        spec: spec.replace("gaussian", f"gaussian:sigma={width}").replace(f"{width}:", f"{width},")
        for spec in specs
    }


@pytest.mark.parametrize("old", stored("runs.json"), ids=lambda old: f"{old['env']}-{old['agent']}")
def test_runs(old):
    result = compare(
        old["env"], as_released(old, [old["agent"]]), old["env_kwargs"], n_runs=3, seed=5
    )[old["agent"]]
    for name in ("total_regret", "total_reward", "optimal_share"):
        assert result.per_run[name] == pytest.approx(old[name], rel=1e-12)


def test_trials_and_their_verdicts():
    rows = stored("trials.json")
    designs = [*dict.fromkeys(row["agent"] for row in rows)][1:]
    study = simulate_trial(
        "outpatient", None, designs, n_patients=120, n_runs=12, reruns=59, seed=5
    )
    for row in rows:
        result = study.parts[row.pop("part")][row.pop("agent")]
        row.pop("cannot_tell")  # that release stopped counting ties too soon
        for name, values in row.items():
            assert result.per_run[name] == pytest.approx(values, rel=1e-12)


@pytest.mark.parametrize("old", stored("runs-0.2.0.json"), ids=lambda old: old["env"])
def test_runs_of_every_env_and_agent(old):
    runs = dict(old["runs"])
    if old["env"].startswith("ClinicalTrial"):
        runs.pop("exp3", None)  # that release weighted its late outcomes wrongly
    for spec, result in compare(
        old["env"], as_released(old, runs), old["env_kwargs"], 2, seed=5
    ).items():
        names = "total_regret", "total_reward", "optimal_share"
        values = [value for name in names for value in result.per_run[name]]
        assert values == pytest.approx(runs[spec], rel=1e-12), spec
