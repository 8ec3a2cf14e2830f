"""The standard suite."""

import json
import sys
from functools import partial

import numpy as np
import pytest
from helpers import ROOT, stored
from matplotlib.figure import Figure

from gym_bandits.agents import Agent
from gym_bandits.core.rules import forced
from gym_bandits.experiments import compare, load, run_suite, save
from gym_bandits.experiments.standard.report import BEST
from gym_bandits.experiments.standard.tasks import TASKS, VERSION
from gym_bandits.report import report_of, write_report


class Always:
    def __init__(self, n_arms, seed, arm=0):
        self.arm = arm

    def act(self, obs):
        return self.arm

    def update(self, arm, reward, info):
        pass


class OneArm:
    """Pulls one arm, or the next that is offered."""

    batched = True

    def __init__(self, n_arms, n_runs, seed, arm):
        self.mask, self.order = np.ones((n_runs, n_arms)), np.roll(np.arange(n_arms), -arm)

    def act(self, obs, action_mask=None):
        mask = self.mask if action_mask is None else action_mask
        return self.order[mask[:, self.order].argmax(axis=1)]

    def update(self, arms, rewards, info):
        pass


class Oracle:
    def __init__(self, n_arms, seed):
        pass

    def play(self, env):
        env.reset()
        terminated = False
        while not terminated:
            means = np.where(env.unwrapped.action_masks(), env.unwrapped.means, -np.inf)
            terminated = env.step(means.argmax())[2]


def fingerprint(name):
    """What a fixed sequence of actions sees and earns, and what uniform play loses."""
    seen = []

    class InTurn(Always):
        def act(self, obs, action_mask=None):
            seen.append(np.sum(np.cos(obs)))
            offered = np.flatnonzero(np.ones(n_arms) if action_mask is None else action_mask)
            return offered[len(seen) // 3 % len(offered)]

        def update(self, arm, reward, info):
            seen.append(reward * len(seen))

    task = TASKS[name]
    uniform = compare(task.env, "uniform", task.env_kwargs, 2)
    n_arms = uniform.config.n_arms
    own = compare(task.env, InTurn, task.env_kwargs, 1)["InTurn"]
    return [*uniform["uniform"].total_regret, *own.total_regret, *own.total_reward, sum(seen)]


@pytest.mark.parametrize("name", TASKS)
def test_a_task_never_changes_within_a_version(name):
    released = stored(f"suite-{VERSION}.json")
    assert list(released) == list(TASKS)
    with forced("python"):
        assert fingerprint(name) == pytest.approx(released[name], rel=1e-9)


@pytest.mark.slow
def test_uniform_scores_0_and_an_agent_that_knows_the_means_1():
    study = run_suite(["uniform", Oracle], n_runs=2)
    assert np.allclose(study.scores["uniform"], 0, atol=1e-12)
    assert np.allclose(study.errors["uniform"], 0, atol=1e-12)
    assert np.allclose(study.scores["Oracle"], 1, atol=1e-9)


@pytest.mark.slow
def test_no_fixed_arm_scores():
    study = run_suite({arm: partial(OneArm, arm=arm) for arm in (0, 1)}, n_runs=120)
    assert (abs(study.scores) <= 4 * study.errors).all(axis=None)
    assert (study.errors < 0.12).all(axis=None)


def test_a_score_is_the_ratio_of_paired_mean_regrets():
    study = run_suite(["ucb1", Always], "plain", n_runs=100, seed=3)
    results = compare("Bandit-Bernoulli-v0", ["ucb1", Always, "uniform"], n_runs=100, seed=3)
    for label, n in {"ucb1": 100, "Always": 25}.items():
        own, uniform = (results[k].total_regret[:n] for k in (label, "uniform"))
        assert study.scores[label]["plain"] == pytest.approx(1 - own.sum() / uniform.sum())
        assert study.score(label).n == n
    own, other, uniform = (results[k].total_regret[:25] for k in results)
    assert study.difference("ucb1", "Always").mean == pytest.approx(
        (other - own).sum() / uniform.sum()
    )
    assert study.difference("ucb1", "ucb1", "plain") == (0, 0, 100)
    assert list(study.scores) == ["ucb1", "Always"]
    answer = report_of(study).answer
    assert ["25 of the 100 runs" in text for text in answer] == [False, True]


def test_the_errors_are_the_spread_of_scores_over_seeds():
    studies = [run_suite("ucb1", ["plain", "masks"], 30, seed, n_jobs=1) for seed in range(100)]
    for task in ("plain", None):  # the two tasks share their bandits, so their errors add up
        means, errors, _ = np.transpose([study.score("ucb1", task) for study in studies])
        assert means.std(ddof=1) / errors.mean() == pytest.approx(1, abs=3 / np.sqrt(200))


def test_a_task_that_cannot_be_played_counts_as_0_and_has_its_reason(tmp_path):
    save(run_suite(["thompson", Always], ["plain", "noisy", "masks"], 8), tmp_path / "suite.npz")
    study = load(tmp_path / "suite.npz")
    assert study.scores.isna().to_numpy().tolist() == [[0, 0], [1, 0], [0, 1]]
    assert study.errors.isna().equals(study.scores.isna())
    assert study.score("thompson").mean == pytest.approx(study.scores["thompson"].sum() / 3)
    assert "rewards in [0, 1]" in study.reasons["thompson"]["noisy"]
    assert "action_mask" in study.reasons["Always"]["masks"]
    report, weakest = report_of(study), study.scores["thompson"].idxmin()
    assert study.ranking() == ["thompson", "Always"]
    assert f"chosen, and plays 2 of 3. Its weakest task is {weakest}," in report.answer[0]
    (best,) = (x.split(",") for x in BEST.read_text().splitlines() if f",{weakest}," in x)
    assert f"best built-in agent, {best[2]}, has {float(best[3]):.2f}" in report.answer[0]
    assert any("Always cannot play masks" in str(item) for item in report.items())
    assert len(study.to_frame().query("task == 'noisy' and agent == 'thompson'")) == 0


def test_an_error_in_a_first_run_declines_a_task_but_others_stop_the_study():
    class Picky(Always):
        error = IndexError

        def act(self, obs):
            if len(obs) > 1:
                raise self.error("no context, please")
            return 0

    tasks = ["plain", "linear"]
    (task, reason), *others = run_suite(Picky, tasks, 2).reasons["Picky"].items()
    assert (task, others) == ("linear", [])
    assert reason.startswith("IndexError: no context, please (test_suite.py, line ")
    study = run_suite([Picky, "ucb1"], "linear", 2)
    assert (study.score("Picky").mean, study.scores["Picky"].isna().all()) == (0, True)
    assert "Picky can play none of these tasks." in report_of(study).answer
    Picky.error = ConnectionError
    with pytest.raises(ConnectionError):
        run_suite(Picky, tasks, 2)


def test_an_agent_that_owns_its_loop_tries_one_step_and_a_later_error_names_its_task():
    steps = []

    class Own(Oracle):
        version = 1

        def play(self, env):
            if len(env.reset()[0]) > 1:
                raise ValueError("no context, please")
            for t in range(5):
                steps.append(t)
                env.step(0)
            raise ValueError("too long")

    with pytest.raises(
        ValueError, match=r"too long\nThat stopped Own on the task plain \(test_suite"
    ):
        run_suite(Own, ["linear", "plain"], 2)
    assert steps == [0, 0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"agents": "ucb2"}, "the agent"),
        ({"agents": "ucb1:scale=-1"}, "scale"),
        ({"tasks": "Plain arms"}, "many-arms"),
        ({"tasks": []}, "at least one task"),
        ({"n_runs": 0}, "number of runs"),
        ({"agents": {"uniform": "ucb1"}}, "kept for"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        run_suite(**{"tasks": "plain", **arguments})


def test_late_errors_and_those_of_compiled_rules_decline_a_task_too():
    class Rates(Always):
        def update(self, arm, reward, info):
            assert reward != 1

    class NoMasks(Agent):
        @staticmethod
        def choose(state, view, actions):
            actions.arms[:] = 0

    class Sized(Always):
        observation = "history"

        def __init__(self, n_arms, seed, n_features):
            self.n_features = n_features

        def act(self, obs):
            return self.n_features - len(obs)  # which is an arm only if they agree

    with forced("python"):
        study = run_suite([Rates, NoMasks, Sized], ["noisy", "trial", "masks"], 1)
    assert {label: list(tasks) for label, tasks in study.reasons.items()} == {
        "Rates": ["trial", "masks"],
        "NoMasks": ["masks"],
        "Sized": ["masks"],
    }


def test_a_costly_agent_resumes_and_pays_only_for_its_first_steps(tmp_path):
    steps = []

    class Costly(Always):
        version = 1

        def update(self, arm, reward, info):
            steps.append(arm)

    first = run_suite(Costly, ["plain", "noisy"], 3, checkpoint=tmp_path)
    assert len(steps) == 2 * 3001
    assert run_suite(Costly, ["plain", "noisy"], 3, checkpoint=tmp_path).scores.equals(first.scores)
    assert len(steps) == 2 * 3002


def test_the_heat_map_has_each_score_in_its_cell_and_keeps_labels_as_text(tmp_path):
    study = run_suite({"$a^$": "thompson", "=b": "ucb1"}, ["noisy", "plain"], 5)
    axes = study.plot(ax=Figure().subplots())
    labels = [text.get_text() for text in axes.get_xticklabels()]
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    assert labels == study.ranking() == ["=b", "$a^$"]
    assert [cells[1, 0], cells[1, 1]] == ["–", f"{study.scores['$a^$']['plain']:.2f}"]
    assert cells[0, 2] == f"{study.scores['=b'].mean():.2f}"
    axes.figure.savefig(tmp_path / "scores.png")
    write_report(report_of(study), tmp_path / "out")


def test_the_command_scores_a_class_in_the_working_folder(command, tmp_path, monkeypatch):
    source = (
        "class Mine:\n  def __init__(self, n_arms, seed): ...\n  def act(self, obs): return 0\n"
    )
    (tmp_path / "entrant.py").write_text(source + "  def update(self, arm, reward, info): ...\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    printed = command(
        "suite", "--agent", "entrant.Mine", "--task", "plain,masks", "--runs", 2, "--json"
    )
    rows = json.loads(printed)["tables"]["scores"]
    assert [(row["task"], row["n_runs"], row["score"] is None) for row in rows] == [
        ("plain", 2, False),
        ("masks", 0, True),
    ]


@pytest.mark.slow
def test_sb3_plays_few_runs_and_ppo_no_masks():
    pytest.importorskip("stable_baselines3")
    study = run_suite("ppo", ["masks", "trial"], n_runs=220)
    assert "maskable-ppo" in study.reasons["ppo"]["masks"]
    assert study.score("ppo").n == 22
    assert study.scores["ppo"]["trial"] > 0.5


def leaderboard():
    lines = (ROOT / "docs/leaderboard.md").read_text("utf-8").partition("\n## ")[0].splitlines()
    head, _, *rows = ([c.strip("`* ") for c in x.split("|")[1:-1]] for x in lines if x[:1] == "|")
    return {row[0]: dict(zip(head, row, strict=True)) for row in rows}


def test_every_agent_that_choosing_advises_scores_a_half_on_its_task():
    board, n_checked = leaderboard(), 0
    for line in (ROOT / "docs/choosing.md").read_text("utf-8").splitlines():
        if line.count("|") == 5:
            _, _, _, agents, tasks, _ = line.split("|")
            for spec in agents.split("`")[1::2]:
                for task in tasks.split("`")[1::2]:
                    assert float(board[spec][task]) >= 0.5, (spec, task)
                    n_checked += 1
    assert n_checked > 15


@pytest.mark.slow
def test_the_leaderboard_is_that_of_the_present_agents():
    board, study = leaderboard(), run_suite()
    for label, scores in study.scores.items():
        for task, score in scores.items():
            assert board[label][task] == ("–" if np.isnan(score) else f"{score:z.2f}")
    for line in BEST.read_text().splitlines()[1:]:
        _, task, agent, score = line.split(",")
        assert float(board[agent][task]) == pytest.approx(float(score), abs=0.0051)
