"""Says so when another package named ``agents`` hides ours."""

import agents

if getattr(agents, "DISTRIBUTION", None) != "gymnasium-bandits":
    raise ImportError(
        f"`import agents` finds {getattr(agents, '__file__', None) or agents}, which hides the "
        "agents package of gymnasium-bandits. If it is your own, rename it or remove its "
        "__init__.py; if it is installed (the OpenAI Agents SDK has this name), use a separate "
        "virtual environment. gym.make works either way."
    )
