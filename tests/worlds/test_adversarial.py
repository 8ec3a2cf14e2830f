"""Reward tables, and the agents that are made for them."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import episode, near
from matplotlib.figure import Figure
from scipy.optimize import brentq

from gym_bandits.agents import TsallisINF
from gym_bandits.experiments import compare, sweep, tune
from gym_bandits.report import report_of

ID, T = "Bandit-Adversarial-v0", np.arange(4000)[:, None]
LATE = np.where(T < 1000, [0.6, 0.4], [0.1, 0.9])
WAVES = 0.5 + 0.5 * np.sin(2 * np.pi * (T / 2000 + np.arange(3) / 3))
SMALL = [[1, 0], [0.5, 0], [0, 1], [0, 1]]
AGENTS = ["exp3", "tsallis-inf:reduced_variance=False", "tsallis-inf", "ucb1"]


@pytest.mark.parametrize(
    ("rewards", "best", "regrets"),
    [  # from an independent NumPy simulation
        (None, 1892, [(119.4, 0.9), (82.6, 1.2), (43.8, 0.5), (474.2, 0.02)]),
        (LATE, 3100, [(126, 3), (30, 5), (11, 9), (-173.2, 0.02)]),
        (WAVES, 2000, [(-77, 4), (-197, 5), (-298, 6), (-1543.9, 0.02)]),
    ],
)
def test_regret_is_against_the_best_column(rewards, best, regrets):
    study = compare(ID, AGENTS, {"rewards": rewards}, 500)
    for result, regret in zip(study.values(), regrets, strict=True):
        assert near(result.total_regret, *regret)
        assert result.total_regret + result.total_reward == pytest.approx(best)


class First:
    def __init__(self, n_arms, seed): ...
    def update(self, arm, reward, info): ...
    def act(self, obs):
        return 0


@pytest.mark.parametrize("delay", [0, 2])
def test_the_curve_is_the_regret_of_a_game_that_ends_there(delay):
    result = compare(ID, First, {"rewards": SMALL, "delay": delay}, 2)["First"]
    assert result.curve("cumulative_regret").mean.tolist() == [0, 0, 0, 0.5]
    assert (result.optimal_share[0], result.true_means[0].tolist()) == (0, [0.375, 0.5])
    shorter = compare(ID, First, {"rewards": SMALL}, 2, horizon=2)["First"]
    assert (shorter.total_regret[0], shorter.optimal_share[0]) == (0, 1)


@pytest.mark.parametrize("how", [{}, {"redraw": True}])
def test_shuffled_columns_favour_no_arm(how):
    result = compare(ID, First, {"rewards": SMALL, "shuffle": True} | how, 400)["First"]
    assert near(result.optimal_share, 0.5)
    assert np.array_equal(result.total_reward, 4 * result.true_means[:, 0])
    assert np.array_equal(result.total_regret, 2 - result.total_reward)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("A,B\n1,0\n0.5,0\n0,1\n0,1\n", {}),
        ("Prices\n\nA;B\n1;0\n0,5;0\n\n0;1\n0;1\n", {}),
        (",A,B\n0,1,0\n1,0.5,0\n2,0,1\n3,0,1\n", {}),
        ("Day\tA\tB\n1\t1\t0\n2\t0.5\t0\n3\t0\t1\n4\t0\t1\n", {"drop": "day"}),
        ("1 0\n0.5 0\n0 1\n0 1\n", {"header_row": 0, "separator": "space"}),
    ],
)
def test_a_file_is_read_as_it_was_saved(text, options, tmp_path):
    (tmp_path / "r.csv").write_text(text)
    env = gym.make(ID, rewards=tmp_path / "r.csv", **options)
    assert (env.unwrapped.n_arms, episode(env, First(2, 0))[1].tolist()) == (2, [1, 0.5, 0, 0])


def test_numpys_file_and_flags_are_read(tmp_path):
    np.save(tmp_path / "r.npy", np.eye(2))
    (tmp_path / "r.csv").write_text("A,B\nTrue,False\nFalse,True\n")
    for name in ("r.npy", "r.csv"):
        assert episode(gym.make(ID, rewards=tmp_path / name), First(2, 0))[1].tolist() == [1, 0]


def frame(**columns):
    return pd.DataFrame(SMALL, columns=["A", "B"]).assign(**columns)


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"rewards": frame(t=range(4))}, "'t' counts up.*drop='t'"),
        ({"rewards": frame(day=pd.date_range("2026-01-01", periods=4))}, "drop='day'"),
        ({"rewards": frame(C=[1, None, 0, 1])}, "row 1, column 'C'.*is no reward"),
        ({"rewards": [[1, 0], [np.nan, 0]]}, "row 1 has nan for arm 0"),
        (
            {"rewards": pd.DataFrame([[1, 0], [0.5, 0], [1, 1], [2.5, 1]])},
            "total of the rows above",
        ),
        ({"rewards": [1, 0]}, "two or more arms"),
        ({"rewards": [[1, 0], [1]]}, "two or more arms"),
        ({"rewards": SMALL, "horizon": 5}, "from 1 to 4"),
        ({"rewards": SMALL, "drop": "A"}, "needs a file"),
        ({"instance": 1}, "add shuffle=True"),
        ({"availability": 0.5}, "availability"),
    ],
)
def test_a_bad_table_is_named(kwargs, message):
    with pytest.raises(ValueError, match=message):
        compare(ID, "ucb1", kwargs, 1)


@pytest.mark.parametrize("agent", ["exp3", "tsallis-inf", "thompson"])
def test_rewards_outside_the_unit_interval_are_refused_by_agents_that_need_it(agent):
    with pytest.raises(ValueError, match=r"needs rewards in \[0, 1\].* reach 0 to 1.5"):
        compare(ID, agent, {"rewards": 1.5 * np.array(SMALL)}, 1)
    assert agent not in compare(ID, None, {"rewards": 1.5 * np.array(SMALL)}, 2)
    assert agent in compare(ID, None, {"rewards": SMALL}, 2)


def test_a_study_keeps_no_row_and_tells_tables_apart(tmp_path):
    studies = [
        compare(ID, "ucb1", {"rewards": r}, 2, checkpoint=tmp_path) for r in (LATE, LATE / 2)
    ]
    assert studies[0].config.env_kwargs == {"rewards": "your array"}
    assert studies[0]["ucb1"].total_reward[0] != studies[1]["ucb1"].total_reward[0]


def test_masks_from_a_wrapper_leave_no_regret():
    class Masked(gym.Wrapper):
        def action_masks(self):
            return [True, False]

    assert not compare(lambda: Masked(gym.make(ID, rewards=SMALL)), "ucb1")["ucb1"].has_regret


def test_negative_regret_is_shown():
    study = compare(ID, ["ucb1", "exp3", "uniform"], {"rewards": LATE}, 3)
    swept = sweep(ID, ["ucb1", "uniform"], {"delay": [0, 1]}, {"rewards": LATE}, 3)
    tuned = tune(ID, ["uniform", "ucb1"], {"scale": [0.5, 1]}, {"rewards": LATE}, 3)
    for each in (study, swept, tuned):
        assert each.plot(ax=Figure().subplots()).get_ylim()[0] < -170
    next(item for item in report_of(tuned).items() if hasattr(item, "draw")).draw(
        figure := Figure()
    )
    assert figure.axes[0].get_ylim()[0] < -170
    with pytest.raises(ValueError, match="below 0"):
        study.plot(ax=Figure().subplots(), logy=True)


def with_losses(losses, n_outcomes, **parameters):
    agent = TsallisINF(len(losses), seed=0, **parameters)
    agent.state.counts[0], agent.state.preferences[:, 0] = n_outcomes, -np.array(losses, float)
    agent.floor = agent.floor
    return agent


def test_tsallis_inf_finds_the_root_below_the_least_loss():
    expected = [0.57286656, 0.30149346, 0.12563998]
    assert with_losses([0, 1, 3], 15).probabilities() == pytest.approx(expected)
    assert with_losses([0, 1, 3], 3, reduced_variance=False).probabilities() == pytest.approx(
        expected
    )


@pytest.mark.parametrize("seed", range(20))
def test_tsallis_infs_chances_solve_its_equation(seed):
    rng = np.random.default_rng(seed)
    losses = rng.exponential(10 ** rng.uniform(-2, 6), int(10 ** rng.uniform(0.4, 2.5)))
    gaps = 4 / np.sqrt(100) * (losses - losses.min()) / 2
    z = brentq(lambda z: np.sum((gaps + z) ** -2) - 1, 0.9, 100, xtol=1e-14)
    assert with_losses(losses, 99).probabilities() == pytest.approx((gaps + z) ** -2, rel=1e-6)


@pytest.mark.parametrize("mask", [None, [1, 0, 1]])
@pytest.mark.parametrize("floor", [0, 0.1])
def test_tsallis_infs_estimate_of_an_offered_arms_loss_is_unbiased(mask, floor):
    rewards, before, total = np.array([0.2, 0.7, 0.9]), np.array([0, 8, 40]), 0
    chances = with_losses(before, 99, floor=floor).probabilities(None, mask)
    for arm in np.flatnonzero(chances):
        agent = with_losses(before, 99, floor=floor)
        agent.record(
            agent.decide(None, mask)._replace(arm=arm, probability=chances[arm]), rewards[arm]
        )
        added = -agent.preferences - before
        total += chances[arm] * added
        if arm == 2:  # arm 0 has a chance above η² = 0.16, and arm 2 has not
            assert added[[0, 2]] == pytest.approx([0.5, 0.1 / chances[2]])
    away = chances @ (1 - rewards)
    assert total == pytest.approx(np.where(chances > 0, 1 - rewards, away))


def test_tsallis_inf_charges_its_baseline_for_each_outcome_of_a_group():
    agent = TsallisINF(2)
    agent.record_counts([100, 100], [100, 0])  # only the first arm is now likely enough for one
    before = agent.preferences
    agent.record_counts([8, 0], [4, 0])
    assert agent.preferences - before == pytest.approx([-4, 0])
