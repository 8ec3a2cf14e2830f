"""Worker processes on this machine."""

import os
import signal
import subprocess
import sys
import time

import pytest
from helpers import script

from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.jobs import jobs_for
from gym_bandits.run.workers import play_locally

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("n_workers", [1, 2])
def test_progress_moves_within_a_block(n_workers):
    env = EnvConfig("Bandit-K10-v0", {"horizon": 6_000_000})
    tasks = [(job, range(10)) for job in jobs_for(env, ["ucb1", "softmax"], 10, 0).values()]
    amounts = []
    assert len(list(play_locally(tasks, n_workers, amounts.append))) == 2
    assert sum(amount > 0 for amount in amounts) > 2
    assert sum(amounts) == pytest.approx(sum(job.seconds(10) for job, _ in tasks), rel=1e-4)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_workers_exit_with_the_main_process(name, tmp_path):
    arguments = ["compare", "Bandit-K10-v0", "--agent", "ucb1", "--runs", "9000000", "--jobs", "2"]
    command = [sys.executable, "-m", "gym_bandits", *arguments, "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not list(tmp_path.rglob("*0.npz")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
        process.communicate(timeout=20)  # the pipe stays open while any worker lives
    assert process.returncode == -getattr(signal, name)


def test_an_agent_and_a_world_of_the_main_script_run_in_workers(tmp_path):
    source = """
        import numpy as np

        import gym_bandits
        from gym_bandits.agents import UCB1
        from gym_bandits.experiments import compare
        from gym_bandits.kernels import Array, Number, normal
        from gym_bandits.worlds import World

        def halved(x):
            return x / 2

        class Mine(UCB1, name="mine"):
            bias = Number(0.5)
            last = Array()

            @staticmethod
            def index(state, arm, run):
                return UCB1.index(state, arm, run) + halved(state.bias) * (arm == 0)

        class Ramp(World):
            n_arms, horizon = 3, 40

            def start(self, keys):
                self.state.means[:] = np.arange(3)[:, None]

            @staticmethod
            def reward(state, key, mean, arm, run):
                return mean + normal(key)

        gym_bandits.register("Ramp-v0", Ramp)
        gym_bandits.register("Ramp-v1", "__main__:Ramp")
        one = compare("Ramp-v0", "mine:bias=2", n_runs=3500)["mine:bias=2"]
        two = compare("Ramp-v1", "mine:bias=2", n_runs=3500, n_jobs=2)["mine:bias=2"]
        print(np.array_equal(one.total_reward, two.total_reward), one.total_regret.mean() > 0)
    """
    assert script(tmp_path, source) == "True True\n"
