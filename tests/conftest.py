import os

import gymnasium as gym
import pytest
from hypothesis import settings

from gym_bandits.agents import AGENTS
from gym_bandits.cli import main
from gym_bandits.run.jobs import Job

os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads crawl when they share cores with other tests
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def command(capsys):
    """Runs gym-bandits, expects success, and returns what it printed."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert code == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def refusal(capsys):
    """Runs gym-bandits, expects a one-line error, and returns it."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert code != 0
        assert printed.out == ""
        assert printed.err.count("\n") == 1
        return printed.err

    return run


@pytest.fixture
def played(monkeypatch):
    """The blocks of runs that are played in this process."""
    blocks, play = [], Job.play
    monkeypatch.setattr(
        Job, "play", lambda job, runs, *a: (blocks.append(runs), play(job, runs, *a))[1]
    )
    return blocks


@pytest.fixture(autouse=True)
def registries():
    """Forgets the agents and the ids that a test registers."""
    before = [(registry, dict(registry)) for registry in (AGENTS, gym.registry)]
    yield
    for registry, entries in before:
        registry.clear()
        registry.update(entries)
