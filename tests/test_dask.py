"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from importlib.util import find_spec

import numpy as np
import pytest

from gym_bandits.experiments import compare, workers

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow
ID = "Bandit-Bernoulli-v0"


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def cluster(tmp_path):
    """Yields a client, the scheduler's address, and the two workers."""

    def start(module, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.{module}", *arguments, *local]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    address = free_address()
    processes = [start("dask_scheduler", "--port", address.rpartition(":")[2])]
    options = ["--nthreads", "1", "--no-nanny", "--local-directory", str(tmp_path)]
    processes += [start("dask_worker", address, *options) for _ in range(2)]
    try:
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tasks_done(client):
    return list(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def assert_same(first, second):
    for label in first:
        np.testing.assert_equal(first[label].per_run, second[label].per_run)
        np.testing.assert_equal(first[label].moments, second[label].moments)


def test_a_cluster_gives_the_local_results(cluster, command):
    client, address, _ = cluster
    arguments = ["trial", "--rates", "0.3,0.6", "--patients", "40", "--runs", "30", "--json"]
    assert command(*arguments, "--scheduler", address) == command(*arguments, "--jobs", "1")
    assert min(tasks_done(client)) > 0
    if find_spec("stable_baselines3"):
        arguments = ID, ["a2c", "dqn"], {"horizon": 60}, 3
        assert_same(compare(*arguments, scheduler=address), compare(*arguments))


def test_a_worker_killed_midway_changes_nothing(cluster, tmp_path):
    client, address, (victim, _) = cluster
    kept, blocks_at_kill = tmp_path / "kept", []

    def kill_once_under_way():
        deadline = time.monotonic() + 120
        while min(tasks_done(client)) < 2 and time.monotonic() < deadline:
            time.sleep(0.02)
        os.kill(victim.pid, signal.SIGKILL)
        blocks_at_kill.append(len(list(kept.rglob("*0.npz"))))

    killer = threading.Thread(target=kill_once_under_way)
    killer.start()
    arguments = ID, "thompson", {"horizon": 500}, 24_000
    there = compare(*arguments, scheduler=address, checkpoint=kept)
    killer.join()
    assert blocks_at_kill[0] < 24
    assert_same(there, compare(*arguments))


def test_a_scheduler_that_is_not_there(refusal, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.5)
    assert "cannot reach" in refusal("compare", ID, "--scheduler", free_address())
