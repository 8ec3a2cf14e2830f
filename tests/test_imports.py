"""What importing loads, and living beside other packages named ``agents``."""

import ast

import pytest
from helpers import ROOT, python


def loaded_by(code, *modules):
    return python("-c", f"import sys; {code}; print([m for m in {modules} if m in sys.modules])")


def test_making_an_env_loads_nothing_heavy():
    code = "import gymnasium; gymnasium.make('gym_bandits:Bandit-K10-v0').reset()"
    assert loaded_by(code, "agents", "matplotlib", "pandas", "torch") == "[]\n"


def test_agents_need_nothing_from_the_envs():
    assert loaded_by("import agents", "gym_bandits.envs", "pandas") == "[]\n"


def test_help_loads_neither_numba_nor_torch():
    code = "from gym_bandits.cli import main; main(['--help']); main(['compare', '--help'])"
    assert loaded_by(code, "numba", "torch").endswith("[]\n")


def test_a_users_agents_folder_keeps_importing(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "ucb1.py").write_text("WHOSE = 'mine'")
    code = "from agents.ucb1 import WHOSE; from agents import UCB1; print(WHOSE, UCB1.name)"
    assert python("-c", code, cwd=tmp_path) == "mine ucb1\n"


def test_envs_work_and_experiments_explain_when_agents_is_hidden(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "__init__.py").touch()
    code = """
import gymnasium
env = gymnasium.make("gym_bandits:Bandit-K10-v0")
env.reset()
env.step(0)
try:
    import gym_bandits.experiments
except ImportError as error:
    print(error)
"""
    assert "hides the agents package" in python("-c", code, cwd=tmp_path)


# Each part may import its own modules and those of the parts listed for it.
MAY_IMPORT = {
    "core": [],
    "agents": ["core"],
    "envs": ["core"],
    "data": ["core", "envs"],
    "sb3": ["core", "envs", "agents"],
    "experiments": ["core", "envs", "agents", "data", "sb3"],
    "report": ["core", "envs", "agents", "experiments"],
    "cli": ["core", "data", "experiments", "report"],
}
TORCH = {"torch", "stable_baselines3", "sb3_contrib"}


def imports_of(path):
    """Yields the part or library of everything that a file imports, also inside functions."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                yield (prefix + alias.name).removeprefix("gym_bandits.").partition(".")[0]


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_imports_point_one_way(part):
    forbidden = set(MAY_IMPORT) - {part, *MAY_IMPORT[part]} | (set() if part == "sb3" else TORCH)
    paths = list((ROOT / (part if part == "agents" else f"gym_bandits/{part}")).rglob("*.py"))
    assert paths
    assert [(p.name, name) for p in paths for name in imports_of(p) if name in forbidden] == []


def test_every_part_has_its_rule():
    parts = {path.parent.name for path in ROOT.glob("gym_bandits/*/__init__.py")}
    assert parts | {"agents"} == set(MAY_IMPORT)
