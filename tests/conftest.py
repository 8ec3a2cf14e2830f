import pytest
from hypothesis import settings

from gym_bandits.cli import main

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
