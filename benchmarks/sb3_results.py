"""The regrets in the manual's page on Stable-Baselines3. It takes about half an hour of CPU."""

import tempfile
from pathlib import Path

from gym_bandits import sb3
from gym_bandits.experiments import compare

TRIAL = "ClinicalTrial-Inpatient-v0"
# Each column's env, its arguments, its runs and its agents.
COLUMNS = [
    (
        "Bandit-Linear-v0",
        {},
        100,
        ["lin-ucb", "lin-thompson:scale=0.5", "ucb1", "a2c", "ppo", "dqn"],
    ),
    (
        "Bandit-Switching-v0",
        {},
        30,
        ["glr-kl-ucb", "thompson:window=200", "thompson", "ucb1", "a2c", "ppo", "dqn"],
    ),
    (
        "Bandit-K10-v0",
        {},
        100,
        ["thompson-gaussian:sigma=0.05", "ucb1:scale=0.05", "ucb1", "a2c", "ppo", "dqn"],
    ),
    (
        "Bandit-K10-v0",
        {"sigma": 1},
        100,
        [
            "thompson-gaussian:sigma=0.35",
            "ucb1:scale=0.35",
            "ucb1",
            "a2c:learning_rate=0.1,n_steps=20,max_grad_norm=0.5",
            "ppo:learning_rate=0.1,n_steps=40,n_epochs=10",
            "dqn:learning_rate=0.03,exploration_fraction=0.2",
        ],
    ),
    (
        TRIAL,
        {},
        100,
        [
            "softmax:temperature=0",
            "thompson",
            "ucb1",
            "a2c:learning_rate=0.03",
            "ppo:learning_rate=0.1",
            "dqn:learning_rate=0.3",
            "ppo:reward=env",
        ],
    ),
]


def meta() -> None:
    """Train at five arms, and compare on unseen bandits."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "policy.zip")
        sb3.train("Bandit-Bernoulli-v0", {"n_arms": 5, "horizon": 100}).save(path)
        for n_arms in (5, 10, 50):
            tuned = "ucb1:scale=0.2" if n_arms == 5 else "softmax:temperature=0,initial_value=0.8"
            agents = {"meta": f"meta:path={path}", "tuned": tuned}
            agents |= {name: name for name in ("finite-horizon", "gittins", "thompson")}
            results = compare(
                "Bandit-Bernoulli-v0", agents, {"n_arms": n_arms}, 20_000, horizon=100
            )
            for label, result in results.items():
                gap = results.difference(label, "finite-horizon")
                print(
                    f"K={n_arms} {label}: reward {result.estimate('total_reward')}, extra regret "
                    f"{gap}",
                    flush=True,
                )


if __name__ == "__main__":
    meta()
    for env_id, arguments, n_runs, specs in COLUMNS:
        print(arguments, compare(env_id, [*specs, "uniform"], arguments, n_runs), flush=True)
