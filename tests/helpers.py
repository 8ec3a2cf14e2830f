import csv
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gym_bandits.experiments import Estimate

ROOT = Path(__file__).parent.parent


def reference(name):
    with (ROOT / "tests" / "reference" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def near(values, expected, error=0.0):
    """Whether a mean is within four combined standard errors of a figure."""
    estimate = values if isinstance(values, Estimate) else Estimate.of(values)
    return abs(estimate.mean - expected) <= 4 * math.hypot(estimate.error, error)


def has_shares(arms, probabilities):
    """Whether each arm's share of draws is within four standard errors of its probability."""
    p = np.asarray(probabilities)
    shares = np.bincount(arms, minlength=len(p)) / len(arms)
    return bool(np.all(abs(shares - p) <= 4 * np.sqrt(p * (1 - p) / len(arms)) + 1e-9))


def episode(env, agent, seed=0):
    """The plain loop. Returns the arms and the rewards."""
    obs, _ = env.reset(seed=seed)
    arms, rewards, terminated = [], [], False
    while not np.all(terminated):
        arm = agent.act(obs)
        obs, reward, terminated, _, info = env.step(arm)
        agent.update(arm, reward, info)
        arms.append(arm)
        rewards.append(reward)
    return np.array(arms), np.array(rewards)


def python(*arguments, **options):
    """Runs a new interpreter, expects success, and returns what it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def real_data(name):
    """A file of other people's data, which is kept beside the checkout and never in it."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is not here")
    return path
