"""Any mix of steps, resets, assignments, copies, saves and edited files, over all agents.

Whatever an agent saves must load.
"""

import copy
import json
import pickle
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from gym_bandits.agents import AGENTS, Agent
from gym_bandits.agents.base.saving import to_json
from gym_bandits.core.rules import forced
from gym_bandits.run.specs import parse_spec

SPECS = [
    *(name for name in AGENTS if name != "gittins" and not name.startswith("lin")),
    *(f"{name}:n_features=2" for name in AGENTS if name.startswith("lin")),
    "gittins:gamma=0.5",
    "kl-ucb:discount=0.5",
    "pursuit:window=2",
    "softmax:step_size=0.5",
    "thompson:discount=0.9",
    "thompson-gaussian:window=3",
    "ucb1:discount=0.5",
    "ucb1-tuned:window=3",
]
REWARDS = st.sampled_from([0.0, 1.0, 0.3])


def leaves(values, path=()):
    if isinstance(values, dict | list):
        for key in values if isinstance(values, dict) else range(len(values)):
            yield from leaves(values[key], (*path, key))
    else:
        yield path


class Twins(RuleBasedStateMachine):
    """Two agents are treated alike, but the second is again and again copied, or saved."""

    def __init__(self, spec, file):
        super().__init__()
        self.name, self.parameters = parse_spec(spec)
        self.file, self.pending, self.recorded = file, [], []

    @initialize(n_runs=st.sampled_from([None, 2]), seed=st.integers(0, 9))
    def make(self, n_runs, seed):
        n_arms = 2 if self.name == "bayes-optimal" else 3
        self.shape = () if n_runs is None else (n_runs,)
        cls = AGENTS[self.name]
        self.agents = [cls(n_arms, n_runs=n_runs, seed=seed, **self.parameters) for _ in range(2)]

    def obs(self, x=1.0):
        return np.broadcast_to([1.0, x], (*self.shape, 2)) if "lin" in self.name else None

    def both(self, call):
        first, second = map(call, self.agents)
        np.testing.assert_equal(first, second)
        return first

    @rule(rewards=st.lists(REWARDS, min_size=1, max_size=6))
    def steps(self, rewards):
        for reward in rewards:
            self.step(reward)

    def step(self, reward):
        arm = self.both(lambda agent: agent.act(self.obs(reward)))
        self.both(lambda agent: agent.update(arm, np.full(self.shape, reward), {}))

    @rule(x=REWARDS)
    def decide(self, x):
        key = None if self.agents[0].unfit_for_keys else len(self.pending)
        self.pending.append(self.both(lambda agent: agent.decide(self.obs(x), key=key)))

    @rule(reward=REWARDS)
    def record(self, reward):
        if self.pending:
            decision = self.pending.pop(len(self.pending) // 2)
            self.unless_refused(lambda agent: agent.record(decision, np.full(self.shape, reward)))
            self.recorded.append(decision)

    @rule()
    def convert(self):
        if self.recorded:
            decision = self.recorded.pop(0)
            self.unless_refused(lambda agent: agent.record_conversion(decision))

    @rule()
    def add_arm(self):
        self.unless_refused(lambda agent: agent.add_arm())

    def unless_refused(self, call):
        """Both agents take a call, or both refuse it by name and stay as they were."""

        def attempt(agent):
            before = to_json(agent)
            try:
                return call(agent)
            except ValueError as error:
                refusal = str(error)
            assert re.search(
                "cannot|limited to|more conversions|another agent|floor must|arms must", refusal
            )
            assert to_json(agent) == before
            return refusal

        self.both(attempt)

    @rule(n=st.integers(0, 7))
    def record_counts(self, n):
        if "lin" not in self.name:
            counts = np.full((*self.shape, self.agents[0].n_arms), n)
            self.unless_refused(lambda agent: agent.record_counts(counts, counts // 2))

    @rule(seed=st.sampled_from([None, 1]))
    def reset(self, seed):
        self.both(lambda agent: agent.reset(seed))

    @rule(data=st.data(), value=st.sampled_from([0.0, 0.1, 0.9, 5]))
    def assign(self, data, value):
        name = data.draw(st.sampled_from(sorted(self.agents[0].parameters)))
        for agent in self.agents:
            with suppress(ValueError, AttributeError):
                setattr(agent, name, value)

    @rule(how=st.sampled_from([copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))]))
    def copy(self, how):
        self.agents[1] = how(self.agents[1])

    @rule()
    def save(self):
        self.agents[1].save(self.file)
        self.agents[1] = Agent.load(self.file)

    @rule(data=st.data(), value=st.sampled_from([-1, 0, 1, 2, 0.5, 7, 1e18, "inf", None, []]))
    def edit(self, data, value):
        """An edited file is refused, or else gives an agent that stays within its arrays."""
        self.agents[1].save(self.file)
        saved = json.loads(self.file.read_text())
        part = data.draw(st.sampled_from(sorted(saved["state"])))
        *path, last = data.draw(st.sampled_from(list(leaves(saved["state"][part]))))
        place = saved["state"][part]
        for key in path:
            place = place[key]
        place[last] = value
        self.file.write_text(json.dumps(saved))
        with suppress(ValueError):
            agent = Agent.load(self.file)
            for t in range(6):
                agent.update(agent.act(self.obs()), np.full(self.shape, t % 2), {})

    @invariant()
    def agree(self):
        self.both(lambda agent: (agent.counts, agent.sums, agent.means))


@pytest.mark.parametrize("tier", ["python", pytest.param("compiled", marks=pytest.mark.slow)])
@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.slow
def test_nothing_crashes_or_diverges(spec, tier):
    """As Python, an index out of range raises; compiled, it would crash."""
    name, parameters = parse_spec(spec)
    AGENTS[name](2, **parameters)  # any table is worked out now, at full speed
    with tempfile.TemporaryDirectory() as folder, forced(tier):
        run_state_machine_as_test(
            lambda: Twins(spec, Path(folder, "agent.json")),
            settings=settings(max_examples=8, stateful_step_count=25),
        )
