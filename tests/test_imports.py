"""What importing loads, and living beside other packages named ``agents``."""

from helpers import python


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
