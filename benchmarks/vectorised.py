"""Checks in the generated code that the hot loops use vector instructions.

Gathers and scatters by arm, and the ends of the rejection samplers, are scalar by nature.
"""

import os
import re
import sys
import tempfile

# An agent, one of the loop's stages, and an operation of that stage's hot loop.
CHECKS = [
    ("epsilon-greedy", "choose", "fcmp"),
    ("epsilon-greedy", "choose", "fdiv"),  # exploration
    ("ucb1", "choose", "fmul"),
    ("ucb1", "learn", "fdiv"),  # the logarithm
    ("ucb1-tuned", "choose", "fmul"),
    ("kl-ucb", "choose", "fdiv"),
    ("softmax", "choose", "fsub"),
    ("softmax", "learn", "fdiv"),
    ("pursuit", "learn", "fmul"),
    ("thompson", "choose", "fsub"),
    ("thompson-gaussian", "choose", "fmul"),
    ("uniform", "step", "mul"),  # the hash
    ("uniform", "score", "fmul"),
]


def main() -> int:
    """Print each loop's vector width, and fail if one is scalar."""
    import numpy as np

    from gym_bandits.core.rules import Rule
    from gym_bandits.run.curves import Curves
    from gym_bandits.run.env_config import EnvConfig
    from gym_bandits.run.registry import resolve
    from gym_bandits.run.scoring import Tally

    Rule.tier = "compiled"
    env, widths = EnvConfig("Bandit-Bernoulli-v0"), []
    for name, stage, operation in CHECKS:
        spec, world = resolve(name, name, env), env.world
        player = spec.player(spec.build(world.n_arms, np.arange(1)), world, None)
        score = Tally(world, Curves()).as_stage(world.actions, world.result)[0]
        rules = {"step": world.stages[0][0], "score": score, **player._asdict()}
        code = rules[stage].compiled.library.get_llvm_str()
        found = re.findall(rf"= {operation} [a-z ]*<(\d+) x (?:double|i64)>", code)
        widths.append(max(map(int, found), default=1))
        verdict = f"{widths[-1]} wide" if widths[-1] > 1 else "SCALAR"
        print(f"{name:20}{stage:8}{operation:6}{verdict}")
    return min(widths) == 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache  # cached code cannot be inspected
        sys.exit(main())
