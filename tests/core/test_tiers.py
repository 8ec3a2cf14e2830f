"""Rules as Python and compiled give the same, and numba is needed only when it pays."""

import re

import numpy as np
import pytest
from helpers import ROOT, script

from gym_bandits import ENVS
from gym_bandits.agents import AGENTS
from gym_bandits.core.rules import Rule, forced
from gym_bandits.experiments import compare
from gym_bandits.run.adapters import Compiled
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.jobs import jobs_for

SHORT = {"horizon": 24}
KWARGS = {
    "ABTest-Batched-v0": {"n_batches": 3},
    "ABTest-v0": SHORT | {"delay": 2},
    "Bandit-Bernoulli-v0": SHORT | {"n_arms": 2},
    "Bandit-K5-v0": SHORT | {"delay": 3, "distribution": "inverse-gaussian"},
    "Bandit-Linear-v0": SHORT | {"n_arms": 3, "n_features": 2},
    "ClinicalTrial-Inpatient-v0": {"n_patients": 24, "drift": 0.1, "accrual_days": 30},
    "ClinicalTrial-Outpatient-v0": {"n_patients": 24, "redraw": True},
    "ClinicalTrial-Sequential-v0": {},
}
SPECS = [
    *(name for name in AGENTS if name != "gittins"),
    "gittins:gamma=0.5",
    "ucb1:discount=0.9",
    "ucb1-tuned:window=5",
    "softmax:step_size=0.3",
    "kl-ucb:window=7",
]


def jobs_in(env_id):
    env = EnvConfig(env_id, KWARGS.get(env_id, SHORT))
    for spec in SPECS:
        try:
            yield jobs_for(env, spec, 2, 0)[spec]
        except ValueError as error:
            assert re.search(r"cannot split|in \[0, 1\]|2 arms|too large", str(error))  # noqa: PT017


def switch_midway(share):
    Rule.tier = "compiled"  # progress is first reported after one step


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ENVS)
def test_a_run_is_the_same_as_python_compiled_and_switched_midway(env_id):
    jobs = list(jobs_in(env_id))
    assert len(jobs) >= 6
    for job in jobs:
        with forced("python"):
            expected = job.play(range(2))
            assert not any(rule.address for rule in job.rules())
            results = [job.play(range(2), switch_midway)]
        with forced("compiled"):
            results.append(job.play(range(2)))
            assert all(rule.address for rule in job.rules())
        for result in results:
            np.testing.assert_equal(result.per_run, expected.per_run, job.agent.name)
            np.testing.assert_allclose(result.moments, expected.moments, 1e-12, 1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ENVS)
def test_runs_are_the_same_on_one_thread_and_on_eight(env_id, monkeypatch):
    monkeypatch.setattr(Compiled, "block_size", 3)
    specs = [job.agent.text for job in jobs_in(env_id)]
    with forced("compiled"):
        one, eight = (
            compare(env_id, specs, KWARGS.get(env_id, SHORT), 24, n_jobs=n) for n in (1, 8)
        )
    for spec in specs:
        np.testing.assert_equal(eight[spec].per_run, one[spec].per_run)
        np.testing.assert_equal(eight[spec].moments, one[spec].moments)


def readme_loop():
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    return next(source for source in snippets if "env.step" in source)


def test_the_readmes_loop_runs_without_numba(tmp_path):
    source = readme_loop() + "import sys; assert sys.modules.get('numba') is None"
    blocked = "import sys; sys.modules['numba'] = None\n"
    assert script(tmp_path, blocked + source) == script(tmp_path, readme_loop())


@pytest.mark.slow
def test_a_long_loop_switches_and_without_numba_goes_on(tmp_path):
    source = """
        import sys
        {}
        from agents import UCB1

        agent, total = UCB1(10, seed=0), 0
        for t in range(30_000):
            total += (arm := agent.act())
            agent.update(arm, t * arm % 7 / 7, {{}})
        print(total, "gym_bandits.core.native" in sys.modules)
    """
    total, is_compiled = script(tmp_path, source.format("")).split()
    assert is_compiled == "True"
    assert script(tmp_path, source.format("sys.modules['numba'] = None")) == f"{total} False\n"
