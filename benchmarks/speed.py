"""Our speed beside pymab and xbandits: CPU time on one core, as ratios in one run.

Both sides draw their rewards inside the timing. Ours goes through ``compare``, with its checks and
curves. Run ``pip install -r benchmarks/requirements.txt``, then ``python benchmarks/speed.py``.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pymab
from gymnasium.utils.env_checker import check_env
from pymab import policies
from timing import Scoreboard, Work, best_times, hold_to_one_core
from xbandits.algo import ucb
from xbandits.core.rollout import play

from gym_bandits.agents import UCB1
from gym_bandits.core.rules import forced
from gym_bandits.experiments import compare

RUNS = HORIZON = 1000
PYMAB_RUNS = 100  # its cost per decision does not depend on the number of runs
STEPS = 20_000  # of a single env

PYMAB_POLICIES: dict[str, Callable[..., Any]] = {
    "ucb1": policies.UCBPolicy,
    "epsilon-greedy": partial(policies.EpsilonGreedyPolicy, epsilon=0.1),
    "softmax": partial(policies.SoftmaxPolicy, temperature=0.1),
    "thompson": policies.BernoulliThompsonSamplingPolicy,
}


def ours(agent: str, n_arms: int, distribution: str, n_runs: int = RUNS, **more: Any) -> Work:
    """A million decisions, in 1000 runs unless told otherwise."""
    kwargs = {"n_arms": n_arms, "distribution": distribution, "horizon": RUNS * HORIZON // n_runs}
    return partial(
        compare, "Bandit-K10-v0", agent, kwargs | more, n_runs, n_jobs=1, progress=False
    ), RUNS * HORIZON


def define_the_manuals_agent() -> None:
    """Run the first snippet of the page on writing agents, which registers "moss"."""
    page = Path(__file__).parent.parent.joinpath("docs", "extending.md").read_text(encoding="utf-8")
    exec(page.partition("```python")[2].partition("```")[0], {"__name__": "manual"})


def with_xbandits(n_arms: int) -> Work:
    """UCB1 on Bernoulli arms, in batched NumPy."""

    def run() -> None:
        rng = np.random.default_rng(0)
        rewards = rng.random((RUNS, HORIZON, n_arms)) < rng.random((RUNS, 1, n_arms))
        play(rewards, ucb.initialize, ucb.select_arm, ucb.update)

    return run, RUNS * HORIZON


def with_pymab(agent: str, n_arms: int, distribution: str) -> Work:
    """Its Rust backend."""
    model = pymab.GaussianReward(0.1) if distribution == "normal" else pymab.BernoulliReward()

    def run() -> None:
        means = np.random.default_rng(0).random(n_arms)
        pymab.Experiment(
            environment=pymab.BanditEnvironment(means=means, reward_model=model),
            policies={agent: PYMAB_POLICIES[agent](n_arms=n_arms)},
            config=pymab.ExperimentConfig(
                horizon=HORIZON, n_replicates=PYMAB_RUNS, seed=0, backend="rust"
            ),
        ).run()

    return run, PYMAB_RUNS * HORIZON


class EmptyEnv(gym.Env):
    """The least that passes ``check_env``."""

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(0, 1, (1,))
        self.action_space = gym.spaces.Discrete(10)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        """Return a new observation."""
        super().reset(seed=seed)
        return np.zeros(1, dtype=np.float32), {}

    def step(self, action: int) -> Any:
        """Return a new observation."""
        return np.zeros(1, dtype=np.float32), 0.0, False, False, {}


def stepping(env: gym.Env) -> Work:
    """Steps of a single env, with no agent."""

    def run() -> None:
        env.reset(seed=0)
        for _ in range(STEPS):
            env.step(1)

    return run, STEPS


def our_loop() -> None:
    """The README's loop."""
    env, agent = gym.make("Bandit-K10-v0", horizon=STEPS), UCB1(10, seed=0)
    obs, info = env.reset(seed=0)
    for _ in range(STEPS):
        arm = agent.act(obs)
        obs, reward, _, _, info = env.step(arm)
        agent.update(arm, reward, info)


def pymab_loop() -> None:
    """The same with pymab's policy, and rewards straight from NumPy."""
    rng, policy = np.random.default_rng(0), policies.UCBPolicy(n_arms=10)
    means = rng.random(10).tolist()
    for _ in range(STEPS):
        arm = policy.select_action(rng=rng)
        policy.update(action=arm, reward=rng.normal(means[arm], 0.1))


def main() -> None:
    """Print a line for each comparison."""
    hold_to_one_core()
    board = Scoreboard("ns, ours", "ns, other", "other / ours")
    for n_arms in (2, 10, 50):
        times = best_times(ours("ucb1", n_arms, "bernoulli"), with_xbandits(n_arms))
        board.add(f"ucb1, Bernoulli, K={n_arms}: xbandits", *times, at_least=22 * (n_arms == 10))
        for agent, target in {"ucb1": 550, "epsilon-greedy": 550, "softmax": 250}.items():
            times = best_times(ours(agent, n_arms, "normal"), with_pymab(agent, n_arms, "normal"))
            board.add(
                f"{agent}, normal, K={n_arms}: pymab", *times, at_least=target * (n_arms == 10)
            )

    times = best_times(ours("thompson", 10, "bernoulli"), with_pymab("thompson", 10, "bernoulli"))
    board.add("thompson, Bernoulli, K=10: pymab", *times, at_least=80)

    gym.register("Empty-v0", EmptyEnv)
    check_env(gym.make("Empty-v0").unwrapped)
    envs = gym.make("Bandit-K10-v0", horizon=STEPS), gym.make("Empty-v0")
    board.add("one env's step: an empty env", *best_times(*map(stepping, envs)), at_least=1 / 4)
    loops = best_times((our_loop, STEPS), (pymab_loop, STEPS))
    board.add("one agent's loop: pymab's Python loop", *loops, at_least=1)
    board.print()

    board = Scoreboard("ns, a plain env's step", "ns", "ratio")
    trial = {"n_patients": STEPS, "accrual_days": STEPS}
    with forced("compiled"):  # with an empty cache, so few steps would stay Python
        for name, env, target in [
            ("a delayed env's", gym.make("Bandit-K10-v0", horizon=STEPS, delay=50), 3.5),
            ("a trial's", gym.make("ClinicalTrial-Inpatient-v0", **trial), 3.5),
            (
                "with the history",
                gym.make("Bandit-K10-v0", horizon=STEPS, observation="history"),
                2,
            ),
        ]:
            board.add(name, *best_times(stepping(envs[0]), stepping(env)), at_most=target)
    board.print()

    board = Scoreboard("ns, ucb1 at 1000 × 1000", "ns", "ratio")
    define_the_manuals_agent()
    for name, work, target in [
        ("ucb1, 100 runs × 10,000 pulls", ours("ucb1", 10, "normal", 100), 1.4),
        ("ucb1, one run of a million pulls", ours("ucb1", 10, "normal", 1), 25),
        ("the manual's own agent", ours("moss", 10, "normal"), 2),
        ("ucb1 with masks", ours("ucb1", 10, "normal", availability=0.5), 2),
        ("adaptive-moss", ours("adaptive-moss", 10, "normal"), 2),
        ("thompson", ours("thompson", 10, "bernoulli"), 6),
    ]:
        board.add(name, *best_times(ours("ucb1", 10, "normal"), work), at_most=target)
    board.print()


if __name__ == "__main__":
    main()
