"""What editors and type checkers see of the agents."""

import runpy
import subprocess
import sys

import pytest
from helpers import ROOT


def test_the_stub_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "write_stub.py"))
    assert tool["STUB"].read_text(encoding="utf-8") == tool["text"]()


@pytest.mark.slow
def test_mypy_rejects_a_misspelt_or_mistyped_argument(tmp_path):
    (tmp_path / "use.py").write_text(
        "from agents import UCB1\n"
        "UCB1(10, 0.5, window=20, seed=1).probabilities()\n"
        "UCB1(10, scael=0.5)\n"
        "UCB1(10, window=0.5)\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "use.py"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    errors = [line.partition("use.py:")[2] for line in printed.splitlines() if "error:" in line]
    assert [error[0] for error in errors] == ["3", "4"]
    assert "scael" in errors[0]
