"""Checks in the generated code that the hot loops use vector instructions.

Gathers and scatters by arm, and the rejection samplers, are scalar by nature and are not listed.
"""

import os
import re
import sys
import tempfile
from importlib import import_module
from operator import attrgetter

# Each kernel, and the operation of its hot loop.
KERNELS = {
    "agents._index:highest.best": "fcmp",
    "agents._ucb1:_ucb1.best": "fmul",
    "agents._ucb1_tuned:_ucb1_tuned.best": "call",  # the square root
    "agents._kl_ucb:_bounds": "fdiv",
    "agents._ucb:_narrow": "fdiv",
    "agents._boltzmann:_reweigh": "fdiv",
    "agents._weighted:_draw": "fsub",
    "agents._pursuit:_pursue": "fmul",
    "agents._thompson_gaussian:_update": "fdiv",
    "agents._chance_best:_integrate": "fmul",
    "agents._agent:_explore": "fdiv",
    "gym_bandits.core.outcomes:fill": "fcmp",
    "gym_bandits.worlds.rewards:pay": "mul",  # the hash
    "gym_bandits.worlds.trial:_arrival_days": "fdiv",
    "gym_bandits.experiments.tally:_add_and_mark": "fadd",
}


def main() -> int:
    """Print each kernel's vector width, and fail if one is scalar."""
    from agents import AGENTS
    from gym_bandits.experiments import compare

    compare("ClinicalTrial-Inpatient-v0", list(AGENTS), n_runs=2)
    compare("Bandit-K10-v0", "ucb1", n_runs=2)
    compare("ABTest-Batched-v0", "thompson", n_runs=2)
    widths = []
    for name, operation in KERNELS.items():
        module, _, path = name.partition(":")
        kernel = attrgetter(path)(import_module(module))
        code = kernel.inspect_llvm(kernel.signatures[0])
        found = re.findall(rf"= (?:tail )?{operation} [a-z ]*<(\d+) x (?:double|i64)>", code)
        widths.append(max(map(int, found), default=1))
        print(f"{name:48} {f'{widths[-1]} wide' if widths[-1] > 1 else 'SCALAR'}")
    return min(widths) == 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache  # cached code cannot be inspected
        sys.exit(main())
