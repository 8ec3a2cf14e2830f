"""Threads and worker processes on this machine."""

import os
import signal
import subprocess
import sys
import time

import pytest
from helpers import script

from gym_bandits.agents import UCB1
from gym_bandits.experiments import compare
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.execution import local
from gym_bandits.run.execution.local import play_on_threads
from gym_bandits.run.execution.workers import play_in_processes
from gym_bandits.run.jobs import jobs_for

pytestmark = pytest.mark.slow

PLAIN = """
class Plain:
    def __init__(self, n_arms, seed): pass
    def act(self, obs): return {arm}
    def update(self, arm, reward, info): pass
"""


@pytest.mark.parametrize("play", [play_on_threads, play_in_processes])
def test_progress_adds_up_and_on_threads_moves_within_a_block(play):
    env = EnvConfig("Bandit-K10-v0", {"horizon": 6_000_000})
    tasks = [(job, range(10)) for job in jobs_for(env, ["ucb1", "softmax"], 10, 0).values()]
    amounts = []
    assert len(list(play(tasks, 2, amounts.append))) == 2
    assert sum(amount > 0 for amount in amounts) > (2 if play is play_on_threads else 1)
    assert sum(amounts) == pytest.approx(sum(job.seconds(10) for job, _ in tasks), rel=1e-4)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    ("name", "agent", "code"),
    [("SIGTERM", "slow.Plain", -15), ("SIGKILL", "slow.Plain", -9), ("SIGINT", "ucb1", 130)],
)
def test_workers_exit_with_the_main_process(name, agent, code, tmp_path):
    (tmp_path / "slow.py").write_text(PLAIN.format(arm="(open('begun', 'w').close(), 0)[1]"))
    arguments = ["compare", "Bandit-K10-v0", "--agent", agent, "--runs", "900000", "--jobs", "2"]
    command = [sys.executable, "-m", "gym_bandits", *arguments, "--out", "out"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        cwd=tmp_path,
        # A shell's background jobs ignore SIGINT, and their children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while not [*tmp_path.rglob("*0.npz"), *tmp_path.glob("begun")] and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
        process.communicate(timeout=20)  # the pipe stays open while any worker lives
    assert process.returncode == code


def test_an_agent_and_a_world_of_the_main_script_run_in_workers(tmp_path):
    source = """
        import gymnasium as gym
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
        wrapped = compare(lambda: gym.make("Ramp-v0"), "mine:bias=2", n_runs=60, n_jobs=2)
        assert np.array_equal(wrapped["mine:bias=2"].total_reward, one.total_reward[:60])
        print(np.array_equal(one.total_reward, two.total_reward), one.total_regret.mean() > 0)
    """
    assert script(tmp_path, source) == "True True\n"


def test_workers_run_a_module_that_was_edited_and_reloaded(tmp_path):
    (tmp_path / "mine.py").write_text(PLAIN.format(arm="0"))
    source = """
        import importlib, pathlib
        import mine
        from gym_bandits.experiments import compare

        def regret():
            kwargs = {"means": [0, 1], "horizon": 5}
            results = compare("Bandit-K2-v0", {"a": mine.Plain}, kwargs, 60, n_jobs=2)
            return results["a"].total_regret

        before = regret()
        file = pathlib.Path("mine.py")
        file.write_text(file.read_text().replace("return 0", "return 0 + 1"))
        importlib.reload(mine)
        print(before.mean(), regret().mean())
    """
    assert script(tmp_path, source) == "5.0 0.0\n"


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_are_the_default_and_keep_to_the_allowed_cpus(tmp_path):
    source = """
        import os, threading
        from gym_bandits.experiments import compare
        from gym_bandits.run.jobs import Job

        def count_threads():
            used, play = set(), Job.play
            Job.play = lambda *arguments: (used.add(threading.get_ident()), play(*arguments))[1]
            compare("Bandit-K10-v0", "ucb1", n_runs=20_000)
            return len(used)

        cpus = sorted(os.sched_getaffinity(0))[:2]
        os.sched_setaffinity(0, cpus)
        assert count_threads() == len(cpus)
        os.sched_setaffinity(0, cpus[:1])
        print(count_threads())
    """
    assert script(tmp_path, source) == "1\n"


@pytest.mark.parametrize(
    ("given", "n_processes"), [({}, 0), ({"n_jobs": None}, 0), ({"n_jobs": "auto"}, 2)]
)
def test_python_agents_stay_in_this_process_unless_asked(given, n_processes, monkeypatch):
    class Mine(UCB1):
        def act(self, obs):
            return 0

    used = []

    def on_threads(tasks, n_workers, advance):
        used.append(n_workers)
        return play_on_threads(tasks, n_workers, advance)

    monkeypatch.setattr(local, "play_in_processes", on_threads)
    monkeypatch.setattr(local, "_SECONDS_PER_WORKER", 1e-9)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    compare("Bandit-K2-v0", [Mine], {"horizon": 9}, 60, **given)
    assert sum(used) == n_processes
