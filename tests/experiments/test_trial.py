import json
import math
import re

import gymnasium as gym
import numpy as np
import pytest
from helpers import near
from scipy import stats

from gym_bandits.agents import UCB1, Exp3
from gym_bandits.core.streams import Purpose, derive_table, keys_for
from gym_bandits.experiments import compare, simulate_trial
from gym_bandits.experiments.trial.measures import TrialMeasures
from gym_bandits.experiments.trial.setup import trial_env
from gym_bandits.experiments.trial.verdict import rerun_statistics
from gym_bandits.report import report_of
from gym_bandits.run.jobs import TOTALS, jobs_for
from gym_bandits.run.registry import suitable_agents
from gym_bandits.run.seeds import as_seeds
from gym_bandits.stats.contingency import pearson


def verdicts(design, n_runs, reruns=199, details=False, **kwargs):
    job = jobs_for(trial_env(**kwargs), design, n_runs, 0, TOTALS, TrialMeasures(reruns, details))[
        design
    ]
    return job.play(range(n_runs))


def too_often(rejects):
    return rejects.mean() > 0.05 + 4 * math.sqrt(0.05 * 0.95 / len(rejects))


@pytest.mark.parametrize("agent", [*suitable_agents(trial_env()), "exp3", "gittins:gamma=0.9"])
@pytest.mark.parametrize("n_arms", [2, 4])
@pytest.mark.parametrize("drift", [0, 0.25])
def test_equal_arms_are_rejected_at_most_one_time_in_twenty(agent, n_arms, drift):
    kwargs = {"success_rates": [0.3] * n_arms, "n_patients": 231, "delay_days": 10, "drift": drift}
    result = verdicts(agent, 500, **kwargs).per_run
    assert not too_often(result["rejects"])
    if drift and agent in ("epsilon-greedy", "ucb1", "thompson"):
        assert too_often(result["chi_squared_rejects"])


SMALL = {"success_rates": [0.3, 0.5], "n_patients": 148, "accrual_days": 148, "delay_days": 11}


@pytest.mark.parametrize(
    ("design", "kwargs", "power", "successes"),
    [
        ("uniform", SMALL, 0.70, 59.2),
        ("thompson", SMALL, 0.27, 68.4),
        ("thompson:floor=0.2", SMALL, 0.61, 64.9),
        ("ucb1:floor=0.2", SMALL, 0.62, 64.3),
        ("ucb1-tuned", {"cohort": "inpatient"}, 0.84, 268.1),
        ("thompson", {"cohort": "inpatient"}, 0.97, 267.5),
        ("epsilon-greedy:epsilon=0.05", {"cohort": "outpatient"}, 0.75, 99.3),
        ("ucb1", {"cohort": "outpatient"}, 0.81, 88.2),
        ("ucb1-tuned", {"cohort": "outpatient"}, 0.56, 99.0),
        ("thompson", {"cohort": "outpatient"}, 0.70, 99.5),
    ],
)
def test_power_agrees_with_an_independent_simulation(design, kwargs, power, successes):
    """That simulation is good to ±4 points, which is two standard errors of 500 trials."""
    result = verdicts(design, 500, **kwargs)
    assert near(result.per_run["rejects"], power, math.sqrt(power * (1 - power) / 500))
    assert near(result.total_reward, successes, result.estimate("total_reward").error)


def test_a_verdict_does_not_depend_on_the_block():
    few, many = (verdicts("ucb1", n, 99, True, **SMALL).per_run for n in (7, 120))
    assert all(np.array_equal(few[name], many[name][:7]) for name in ("rejects", "cannot_tell"))


def test_a_rule_without_randomness_cannot_tell():
    study = simulate_trial(None, [0.2, 0.6], ["ucb1"], delay_days=0, n_patients=80, n_runs=50)
    assert study.power("ucb1").mean == 0
    assert study.results()["ucb1"].estimate("cannot_tell").mean > 0.9
    assert "too little randomness for the test to tell" in report_of(study).answer[0]


def test_a_plain_agent_gets_the_same_verdicts():
    designs = {"ours": "ucb1", "plain": lambda n_arms, seed: UCB1(n_arms, seed=seed)}
    results = simulate_trial(
        None, [0.2, 0.8], designs, n_patients=40, reruns=19, n_runs=4
    ).results()
    np.testing.assert_equal(results["ours"].per_run, results["plain"].per_run)


def test_the_risks_of_a_design():
    coin = verdicts("uniform", 4000, 0, success_rates=[0.5, 0.4], n_patients=100).per_run
    assert near(coin["worse_leads"], stats.binom.sf(54, 100, 0.5))
    assert near(coin["bias"][:, 0], 0)
    assert near(coin["top_is_best"], stats.norm.cdf(0.1 / math.sqrt(0.49 / 50)))
    bias = verdicts("thompson", 4000, 0, success_rates=[0.3, 0.3]).estimates("bias")[0]
    assert bias.mean < -4 * bias.error


def test_the_command_with_a_sweep(command, tmp_path):
    options = [
        "--agent",
        "thompson:floor=0.2",
        "--sweep",
        "20,400",
        "--runs",
        "40",
        "--patients",
        "100",
    ]
    printed = command("trial", "--rates", "0.3,0.55", *options, "--out", tmp_path)
    needed = " ".join(printed.partition("sizes tried:")[2].split())
    assert "400 for" in needed
    assert "20 for" not in needed
    assert re.search(r"uniform +100 ", printed)  # the trial's own size is in the sweep
    assert "bupnal" not in printed
    assert {"trial_power.png", "trial_sweep.png"} < {path.name for path in tmp_path.iterdir()}


def test_the_default_command_says_that_its_records_are_reconstructed(command):
    printed = json.loads(command("trial", "--runs", "4", "--reruns", "19", "--json"))
    assert all("reconstructed" in paragraph for paragraph in printed["answer"][:2])
    designs = [row["agent"] for row in printed["tables"]["outpatient_designs"]]
    assert {"uniform", "pursuit", "thompson:floor=0.1", "ucb1:floor=0.2"} < set(designs)


def test_no_successes_and_an_arm_without_patients(command, tmp_path):
    options = ["--patients", "1", "--runs", "1", "--agent", "ucb1", "--out", tmp_path]
    printed = command("trial", "--rates", "0,0,0", *options)
    assert "no data" in printed
    assert "nan" not in printed.lower().split()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--records", "x.csv", "--arm-column", "a", "--outcome-column", "b"], "--delay-days"),
        (["--arm-column", "a"], "--records"),
        (["--cohort", "day"], "inpatient, outpatient"),
        (["--rates", "0.3,high"], "'high'"),
        (["--sweep", "0"], "sweep"),
    ],
)
def test_bad_options(refusal, arguments, named):
    assert named in refusal("trial", *arguments)


def test_cannot_tell_is_what_all_reruns_would_give():
    env = trial_env(success_rates=[0.3, 0.5], n_patients=30)
    job = jobs_for(env, "uniform", 300, 0, TOTALS, _WithAllReruns(199, details=True))["uniform"]
    result = job.play(range(300)).per_run
    assert result["cannot_tell"].mean() > 0.2
    assert np.array_equal(result["cannot_tell"], result["ties"] >= 10)
    assert np.array_equal(result["rejects"], result["at least"] < 10)


class _WithAllReruns(TrialMeasures):
    def __call__(self, played):
        world, n = played.world, played.world.n_runs
        keys = derive_table(keys_for(played.agent_seeds, Purpose.RERUN), range(199))
        setup = played.job.agent, None, 2, world.late.state.n_known, world.outcomes
        reruns = np.array(
            [rerun_statistics(*setup, np.arange(n), seeds) for seeds in as_seeds(keys)]
        )
        own = pearson(played.world.patients, played.world.successes)
        ties = np.isclose(reruns, own)
        counts = {"ties": ties.sum(axis=0), "at least": (ties | (reruns > own)).sum(axis=0)}
        return super().__call__(played) | counts


PENDING = {"success_rates": [0.3, 0.5], "delay_days": 70}


def test_exp3_weights_a_late_outcome_by_the_probability_at_its_draw():
    env, agent = gym.make("ClinicalTrial-Inpatient-v0", **PENDING), Exp3(2, gamma=0.3, seed=1)
    env.reset(seed=0)
    waiting, gains = [[], []], np.zeros(2)
    for _ in range(360):
        probabilities, arm = agent.probabilities(), agent.act()
        waiting[arm].append(1 / probabilities[arm])
        *_, info = step = env.step(arm)
        agent.update(arm, step[1], info)
        for k in np.flatnonzero(info["counts"]):
            gains[k] += 0.3 / 2 * info["sums"][k] * np.mean(waiting[k][: info["counts"][k]])
            del waiting[k][: info["counts"][k]]
        assert info["pending"] == sum(map(len, waiting))
    assert agent.preferences == pytest.approx(gains)


def test_exp3_helps_as_many_patients_however_it_is_played():
    results = compare("ClinicalTrial-Inpatient-v0", ["exp3", "uniform"], PENDING, n_runs=2000)
    assert near(results["uniform"].minus(results["exp3"]), 9.8, 0.2)
    plain = {"exp3": lambda n_arms, seed: Exp3(n_arms, seed=seed)}
    regrets = compare("ClinicalTrial-Inpatient-v0", plain, PENDING, n_runs=3)["exp3"].total_regret
    assert regrets == pytest.approx(results["exp3"].total_regret[:3])


def test_an_agent_that_resets_a_stopped_trial_has_its_first_episode_scored():
    class Resets:
        def __init__(self, n_arms, seed):
            pass

        def play(self, env):
            env.reset()
            while not env.step(np.array([0.0, 0.0, 1.0]))[2]:
                pass
            env.reset()

    result = compare("ClinicalTrial-Sequential-v0", {"own": Resets}, n_runs=3)["own"]
    assert result.optimal_share.tolist() == [1, 1, 1]


def test_a_fair_coin_has_no_bias_under_drift():
    env = trial_env(success_rates=[0.3, 0.4], drift=0.4, n_patients=60)
    job = jobs_for(env, "uniform", 200, 0, TOTALS, TrialMeasures())["uniform"]
    assert near(job.play(range(200)).per_run["bias"].mean(axis=1), 0)
