"""Logs that break the assumptions of `evaluate`."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

from gym_bandits.agents import ThompsonBeta
from gym_bandits.data import read_log
from gym_bandits.experiments import compare, evaluate, load, save
from gym_bandits.experiments.logs.off_policy import Weighted, difference_interval
from gym_bandits.report import report_of


def logged(shares, rates, n=20_000, seed=0):
    rng = np.random.default_rng(seed)
    arms = rng.choice(len(shares), n, p=shares)
    rewards = 1 * (rng.random(n) < np.take(rates, arms))
    return pd.DataFrame(
        {"action": np.take(list("ABC"), arms), "reward": rewards, "p": np.take(shares, arms)}
    )


@pytest.mark.parametrize("share", [0.002, 0.01, 0.04])
def test_choices_that_were_impossible_for_the_logger_are_a_doubt(share):
    frame = logged([0.5, 0.5], [0.1, 0.1])
    frame.loc[frame.index < share * len(frame), ["action", "reward", "p"]] = "A", 1, 1.0
    study = evaluate(read_log(frame))
    assert f"{share:.1%} of its choices were impossible" in study["always B"].doubt
    assert not study["always A"].doubt


def test_a_logger_that_never_varies_judges_only_its_own_choices():
    frame = logged([0.5, 0.5], [0.2, 0.2]).assign(p=1.0)
    frame = frame.assign(same=frame.action, new=frame.action.mask(frame.index < 400, "B"))
    study = evaluate(read_log(frame), ["same", "new"])
    assert (study.ranking(), "impossible" in study["new"].doubt) == (["same"], True)


@pytest.mark.parametrize("written", [0.5, 0.1], ids=["an even split", "that of treatment"])
def test_wrong_probabilities_are_a_doubt_for_every_policy(written):
    study = evaluate(read_log(logged([0.9, 0.1], [0.02, 0.06]).assign(p=written)))
    assert all("times as often as its probabilities allow" in own.doubt for own in study.values())
    assert "cannot judge uniform, always A or always B" in report_of(study).answer[0]


@pytest.mark.parametrize("shares", [[1 / 3] * 3, [0.874, 0.0651, 0.0609]])
def test_probabilities_that_are_merely_rounded_are_none(shares):
    frame = logged(shares, [0.1] * 3, 30_000 if shares[0] > 0.5 else 10**6).round(2)
    assert not evaluate(read_log(frame), "uniform")["uniform"].doubt


def test_lost_rows_are_a_doubt():
    frame = logged([0.5, 0.5], [0.03, 0.03], 200_000)
    frame = frame[(frame.action == "A") | (frame.reward == 1) | (frame.index % 30 > 0)]
    assert "rows are missing" in evaluate(read_log(frame))["always B"].doubt


def test_a_better_policy_is_never_called_worse_where_its_good_arm_is_rare():
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        is_rare = rng.random(20_000) < 0.002
        rewards = 1.0 * (rng.random(20_000) < 0.02 + 0.02 * is_rare)
        own = Weighted(np.where(is_rare, 0.1 / 0.002, 0.9 / 0.998), rewards)
        low, high = own.interval()
        least, most = difference_interval(own, Weighted(np.ones(20_000), rewards), 0.05)
        found.append([low <= 0.022 <= high, least <= 0.00196 <= most, most > 0])
    assert np.all(np.mean(found, axis=0) >= [0.98, 0.98, 1])


def test_the_correlation_of_a_difference_counts_the_added_row():
    weights, rewards = np.tile([0.9] * 49 + [5.9], 20), 1.0 * (np.arange(1000) % 10 == 0)
    new, old = Weighted(weights, rewards), Weighted(np.ones(1000), rewards)
    first, second = weights * (rewards - new.value), rewards - old.value
    added = (np.average(weights, weights=weights**2) - 1) * (1 - new.value)
    rho = first @ second / np.sqrt((first @ first + added**2) * (second @ second))
    up, down = new.interval()[1] - new.value, old.value - old.interval()[0]
    expected = new.value - old.value + np.sqrt(up**2 + down**2 - 2 * rho * up * down)
    assert difference_interval(new, old, 0.05)[1] == pytest.approx(expected)


def test_an_arm_with_few_rows_does_not_hide_the_others():
    study = evaluate(read_log(logged([0.5, 0.4995, 0.0005], [0.038, 0.085, 0.05])))
    assert study.ranking() == ["always B", "uniform", "always A"]
    answer = " ".join(report_of(study).answer)
    assert answer.startswith("always B would have earned more")
    assert "cannot judge always C: too few rows" in answer


def test_costs(command, refusal, tmp_path):
    frame = logged([0.4, 0.3, 0.3], [0.2, 0.1, 0.1]).rename(columns={"reward": "cost"})
    frame.to_csv(file := tmp_path / "log.csv", index=False)
    arguments = "evaluate", file, "--reward-column", "cost"
    assert "--lower-is-better if so, or --no-lower-is-better" in refusal(*arguments)
    assert "always A would have earned more" in command(*arguments, "--no-lower-is-better")
    assert "would have cost less" in command(*arguments, "--lower-is-better")
    log = read_log(frame, reward_column="cost", lower_is_better=True)
    save(evaluate(log), tmp_path / "a")
    study = load(tmp_path / "a")
    assert study.ranking()[2:] == ["uniform", "always A"]
    assert study.found.level_with_best == (study.ranking()[1],)
    assert "Keep the logging policy: A would have cost more" in repr(evaluate(log, {"A": {"A": 1}}))
    with pytest.raises(ValueError, match="a replay cannot take costs"):
        compare("Bandit-Replay-v0", "ucb1", {"log": log})


def test_the_key_of_a_decision_is_its_visitor():
    agent = ThompsonBeta(names=["A", "B"], seed=0)
    keys = [f"v{i % 40}" for i in range(200)]
    frame = pd.DataFrame([agent.decide(key=key)._asdict() for key in keys]).assign(reward=0)
    assert read_log(frame).visitors.tolist() == [i % 40 for i in range(200)]
    assert read_log(frame, id_column="").visitors is None
    assert read_log(frame.assign(visitor=frame.index // 2)).visits == 2
    assert read_log(frame.assign(key=None)).visitors is None


def test_an_arm_that_only_a_mask_names_is_one_of_the_logs():
    masks = [["it's", "b"], ['say "é"', "it's", "b"]] * 5
    frame = pd.DataFrame({"arm": ["b", "it's"] * 5, "reward": 0, "p": 0.5, "action_mask": masks})
    for table in (frame, frame.astype({"action_mask": str})):
        log = read_log(table)
        assert log.names == ("b", "it's", 'say "é"')
        assert log.allowed[:2].tolist() == [[1, 1, 0], [1, 1, 1]]
        assert read_log(log.to_frame()).digest == log.digest
    with pytest.raises(ValueError, match=r"row 1, .* more arms than the log"):
        read_log(frame, arms=["b", "it's"])


@pytest.mark.parametrize("name", ["decisions.jsonl", "decisions.csv"])
def test_logs_of_format_1_open_whole(name):
    file = ROOT / "tests/stored/logs-1" / name
    assert read_log(file, arms=["old", "blue", "green"]).digest == "70b9dbc296c7d947"
    with pytest.raises(ValueError, match="in the agent's order"):
        read_log(file)


def test_decisions_of_version_0_4_open_with_their_keys_and_named_masks():
    log = read_log(ROOT / "tests/stored/logs-1/decisions-0.4.0.jsonl")
    assert log.digest == "8eee2f704d9584a9"


def test_a_replay_follows_the_times_and_shuffles_a_tally():
    frame = logged([0.5, 0.5], [0.2, 0.6], 2000).assign(day=np.arange(2000) // 500)
    tally = frame.value_counts().reset_index(name="n")
    studies = [
        compare("Bandit-Replay-v0", ["ucb1"], {"log": table} | options, 3)["ucb1"]
        for table, options in [(frame, {}), (frame[::-1], {}), (tally, {"count_column": "n"})]
    ]
    assert len({tuple(each.total_reward) for each in studies}) == 1
    assert studies[0].total_reward.mean() > 0.5 * 1000
    with pytest.raises(ValueError, match="sorted by arm"):
        compare(
            "Bandit-Replay-v0", "ucb1", {"log": frame.drop(columns="day").sort_values("action")}
        )
