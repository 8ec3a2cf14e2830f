"""The list of envs and agents."""

import inspect
import json

from gym_bandits import ENVS
from gym_bandits.agents import AGENTS
from gym_bandits.envs.episodes import parameters_of
from gym_bandits.report.document import Column, Table
from gym_bandits.report.terminal import plain_console, rich_table
from gym_bandits.run.registry import META, ONLINE


def print_catalogue(as_json: bool) -> None:
    """Print every env id and agent name."""
    tables = [_envs(), _agents()]
    if as_json:
        print(json.dumps({table.name: table.records() for table in tables}, indent=1))
        return
    console = plain_console()
    console.width = min(console.width, 130)
    for table in tables:
        console.print(rich_table(table), "")
    for world in dict.fromkeys(entry.world for entry in ENVS.values()):
        name = world.partition(":")[2]
        console.print(f"{name} envs take --set {', '.join(parameters_of(world))}.")


def _envs() -> Table:
    columns = [Column("id", "Env"), Column("summary", "What"), Column("parameters", detail=True)]
    rows = [
        [env_id, entry.summary, ", ".join(parameters_of(entry.world))]
        for env_id, entry in ENVS.items()
    ]
    return Table("envs", "", columns, rows)


def _agents() -> Table:
    columns = [Column("name", "Agent"), Column("summary", "Rule"), Column("parameters", "Defaults")]
    rows = []
    for name, cls in sorted(AGENTS.items()):
        defaults = [f"{key}={value}" for key, value in cls.defaults().items()]
        rows.append([name, (inspect.getdoc(cls) or "").partition("\n")[0], ", ".join(defaults)])
    online = "Stable-Baselines3, learning from scratch (extra sb3)"
    rows += [[name, online, "defaults=bandit, and any SB3 argument"] for name in ONLINE]
    rows.append(
        [META, "A policy from `gym-bandits train` (extra sb3)", "path, deterministic=False"]
    )
    return Table("agents", "", columns, rows)
