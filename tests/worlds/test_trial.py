import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from helpers import episode, has_shares, near, reference
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gym_bandits.agents import AGENTS, KLUCB, UCB1, UCB1Tuned, Uniform
from gym_bandits.envs.single import SingleEnv
from gym_bandits.experiments import compare
from gym_bandits.worlds.delay import count_known
from gym_bandits.worlds.trials import detox
from gym_bandits.worlds.trials.delayed import Rerun

IN, OUT = "ClinicalTrial-Inpatient-v0", "ClinicalTrial-Outpatient-v0"


def replayed(days, outcomes, delay):
    """The steps of a trial with these arrivals and outcomes, with the arms taken in turn."""
    env = SingleEnv(
        world=Rerun,
        n_arms=2,
        n_known=count_known(np.array(days, dtype=float)[:, None], float(delay)),
        outcomes=np.array(outcomes, dtype=bool)[:, None],
        trials=[0],
    )
    env.reset()
    return [env.step(t % 2) for t in range(len(days))]


def played(n_runs=2000, env_id=IN, **kwargs):
    envs = gym.make_vec(env_id, n_runs, observation="constant", **kwargs)
    _, rewards = episode(envs, Uniform(envs.n_arms, n_runs=n_runs, seed=0))
    return envs.world, rewards


def test_a_delay_of_two_over_five_patients():
    steps = replayed(range(5), [1] * 5, delay=2)
    assert [step[1] for step in steps] == [0, 1, 1, 1, 2]
    assert [step[4]["counts"].tolist() for step in steps] == [
        [0, 0],
        [1, 0],
        [0, 1],
        [1, 0],
        [1, 1],
    ]
    assert steps[0][0][3] == pytest.approx(1 / 5)  # pending on arm 0


@given(st.data(), st.lists(st.integers(0, 30), min_size=2, max_size=15), st.integers(0, 10))
def test_an_outcome_shows_exactly_when_it_is_due(data, days, delay):
    days, n = sorted(days), len(days)
    outcomes = data.draw(st.lists(st.booleans(), min_size=n, max_size=n))
    patient = data.draw(st.integers(0, n - 1))
    changed = [outcome != (i == patient) for i, outcome in enumerate(outcomes)]
    steps, others = replayed(days, outcomes, delay), replayed(days, changed, delay)
    due = next(t for t in range(patient, n) if t == n - 1 or days[t + 1] >= days[patient] + delay)
    same = [data_equivalence(a, b, exact=True) for a, b in zip(steps, others, strict=True)]
    assert same.index(False) == due
    assert sum(step[1] for step in steps) == sum(outcomes)


def test_arrivals_have_their_squared_deviations():
    assert replayed([0, 0, 0], [1, 1, 0], delay=5)[-1][4]["squared_deviations"].tolist() == [0.5, 0]


def test_the_return_is_the_successes_and_patients_arrive_uniformly():
    world, rewards = played(200)
    assert np.array_equal(rewards.sum(axis=0), world.outcomes.sum(axis=0))
    assert np.all(np.diff(world.days, axis=0) >= 0)
    assert stats.kstest(world.days.ravel(), stats.uniform(0, 210).cdf).pvalue > 1e-4


def test_drift_moves_all_arms_together():
    world, _ = played(4000, success_rates=[0.2, 0.2, 0.2], drift=0.5, n_patients=11)
    assert all(near(world.outcomes[t], 0.2 + 0.05 * t) for t in range(11))
    result = compare(IN, "ucb1", {"drift": -0.2}, n_runs=1)["ucb1"]
    assert np.all(np.diff(result.curve("cumulative_regret").mean) >= 0)


def test_redrawn_rates_leave_room_for_the_drift():
    world, _ = played(redraw=True, drift=-0.3, n_patients=2)
    assert stats.kstest(world.true_means.ravel(), stats.uniform(0, 0.7).cdf).pvalue > 1e-4


@pytest.mark.parametrize("cls", [UCB1, UCB1Tuned, KLUCB])
def test_ucb_spreads_the_patients_before_any_outcome(cls):
    envs = gym.make_vec(IN, 500, n_patients=24, delay_days=1000, success_rates=[0.5] * 3)
    arms, _ = episode(envs, cls(3, n_runs=500, seed=0))
    assert has_shares(arms.ravel(), [1 / 3] * 3)
    assert np.all(np.ptp(arms, axis=0) > 0)


@pytest.mark.parametrize("cls", AGENTS.values())
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_agents_credit_late_outcomes_to_the_right_arm(cls, mode):
    envs = gym.make_vec(
        IN, 3, autoreset_mode=mode, success_rates=[1, 0], n_patients=60, observation="constant"
    )
    agent = cls(2, n_runs=3, seed=0)
    arms, _ = episode(envs, agent)
    assert np.array_equal(agent.counts[:, 1], arms.sum(axis=0))
    assert np.array_equal(agent.counts.sum(axis=1), [60] * 3)
    assert np.all((agent.means == [1, 0]) | (agent.counts == 0))


@pytest.mark.parametrize("name", detox.COHORTS)
def test_the_reconstructed_records_are_coherent_and_match_the_aggregates(name):
    cohort = detox.reconstructed_cohort(name)
    assert np.all(cohort.days[cohort.success] == 13)
    assert not cohort.daily_adverse[cohort.days[:, None] < np.arange(1, 14)].any()
    assert "reconstructed" in cohort.note
    for row in (row for row in reference("trial_days.csv") if row["cohort"] == name):
        day, arm = int(row["day"]), cohort.arm == cohort.names.index(row["arm"])
        retained = arm & (cohort.days >= day)
        assert (arm.sum(), retained.sum()) == (int(row["enrolled"]), int(row["retained"]))
        adverse = cohort.daily_adverse[retained, day - 1].sum()  # to the nearest whole effect
        assert adverse == pytest.approx(float(row["adverse"]) * retained.sum(), abs=0.501)


def test_whole_records_are_drawn_evenly_within_an_arm():
    world, _ = played(300)
    cohort, rows = world.records, world.drawn_records()
    assert np.array_equal(cohort.arm[rows], world.arms)
    assert np.array_equal(cohort.success[rows], world.outcomes)
    assert stats.chisquare(np.bincount(rows[world.arms == 0])).pvalue > 1e-4


DESIGNS = [
    "uniform",
    "epsilon-greedy:epsilon=0.05",
    "softmax:temperature=0.1",
    "ucb1",
    "ucb1-tuned",
    "thompson",
]


@pytest.mark.parametrize(
    ("env_id", "kwargs", "checked"),
    [
        (IN, {"success_rates": [53 / 77, 6 / 36]}, [153.8, 236.2, 238.8, 228.3, 240.4, 239.5]),
        (IN, {}, [177.8, 263.8, 266.8, 256.1, 268.1, 267.5]),
        (OUT, {}, [62.4, 99.3, 94.3, 88.2, 99.0, 99.5]),
    ],
)
def test_successes_agree_with_an_independent_simulation(env_id, kwargs, checked):
    results = compare(env_id, DESIGNS, kwargs, n_runs=4000)
    assert [results[d].total_reward.mean() for d in DESIGNS] == pytest.approx(checked, rel=0.01)


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"drift": 0.3}, r"bupnal from 0.766 to 1.07, outside \[0, 1\]"),
        ({"success_rates": [0.5, 1.2]}, r"success_rates must be in \[0, 1\], got 1.2"),
        ({"success_rates": [0.5]}, "from 2 to"),
        ({"delay_days": -1}, "delay_days"),
        ({"n_patients": 10**7}, "to 1,000,000"),
        ({"records": "patients.csv"}, "read_records"),
        ({"records": detox.reconstructed_cohort("inpatient")}, "need delay_days"),
    ],
)
def test_bad_arguments(kwargs, message):
    with pytest.raises(ValueError, match=message):
        gym.make(IN, **kwargs)
