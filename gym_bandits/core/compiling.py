"""Compiles several rules at once. Numba holds the GIL, so other processes take a share."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from gym_bandits.core.progress import Advance, progress_bar
from gym_bandits.core.rules import Rule, rule_for

_RULES_PER_PROCESS, _MOST_HELPERS = 3, 3
_HELPER = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer);"
    "from gym_bandits.core.compiling import help_out; help_out()"
)


def compile_all(rules: Sequence[Rule], n_cores: int, progress: bool) -> None:
    """Load or compile rules, on up to so many cores."""
    missing = [rule for rule in rules if not rule.is_on_disk and rule.compiled is None]
    shared = [rule for rule in missing if rule.key is not None]
    n_helpers = min(n_cores, len(shared) // _RULES_PER_PROCESS, _MOST_HELPERS + 1) - 1
    with progress_bar("Compiling", len(missing), progress and bool(missing)) as advance:
        if n_helpers > 0:
            _compile_with_helpers(shared, n_helpers, advance)
        for rule in rules:
            rule.compile()
            advance(rule in missing and (n_helpers <= 0 or rule not in shared))


def _compile_with_helpers(rules: Sequence[Rule], n_helpers: int, advance: Advance) -> None:
    """Each process takes the next rule that is unclaimed, and leaves its code in the cache."""
    with suppress(OSError), ExitStack() as stack:
        claims = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        work = [(rule.function, rule.kinds, rule.releases_gil) for rule in rules]
        Path(claims, "work").write_bytes(pickle.dumps(sys.path) + pickle.dumps((claims, work)))
        helpers = []
        for _ in range(n_helpers):
            with Path(claims, "work").open("rb") as file:
                quiet = subprocess.DEVNULL
                helper = subprocess.Popen(
                    [sys.executable, "-P", "-c", _HELPER], stdin=file, stdout=quiet, stderr=quiet
                )
            helpers.append(stack.enter_context(helper))
            stack.callback(helper.kill)
        done = 0
        for i in _claimed(claims, len(rules)):
            rules[i].compile()
            advance(i + 1 - done)
            done = i + 1
        for helper in helpers:
            helper.wait()
        advance(len(rules) - done)


def _claimed(folder: str, n_rules: int) -> Iterator[int]:
    for i in range(n_rules):
        with suppress(FileExistsError):
            Path(folder, str(i)).touch(exist_ok=False)
            yield i


def help_out() -> None:
    """Be one of the other processes."""
    import gym_bandits.core.native  # noqa: F401  (before claiming, so that no one waits for it)

    claims, work = pickle.load(sys.stdin.buffer)
    for i in _claimed(claims, len(work)):
        rule_for(*work[i]).compile()
    os._exit(0)  # tidying up would take a further half second
