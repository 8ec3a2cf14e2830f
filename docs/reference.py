"""MkDocs hooks that add the API reference, a page for each env, and the files beside ``docs``.

``mkdocs build`` writes the site to ``site``, and fails on a broken link or a missing name.
"""

import inspect
import io
import re
from collections import ChainMap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import gymnasium as gym
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from PIL import Image

from gym_bandits import ENVS
from gym_bandits.agents import AGENTS, LinThompson, ThompsonGaussian

ROOT = Path(__file__).parent.parent
MODULES = [
    f"gym_bandits{part}"
    for part in ("", ".agents", ".experiments", ".data", ".report", ".worlds", ".kernels", ".sb3")
]
EXAMPLES = sorted(path.name for path in ROOT.glob("examples/*.*"))
OBSERVATIONS = {
    "constant": "always 1, since a plain bandit has no state",
    "statistics": "each arm's estimate, uncertainty, outcomes and pending pulls, and the time left",
    "context": "the step's context",
}
DESIGN_STATE = "[the state of each arm](../designs.md#the-env), and the share of looks that is left"
_DOCSTRING_ONLY = "\n      ".join(
    f"{option}: false" for option in ("members", "show_root_heading", "show_root_toc_entry")
)
_AGENT_METHODS = (
    "[act, update, probabilities, recommend, reset, decide, record, record_counts, "
    "record_conversion, add_arm, save, load, n_arms, n_runs, names]"
)
_VALUES = {
    "TASKS": "The [suite's tasks](../suite.md) by name, each with an `env` and `env_kwargs`.",
    "ENVS": "Each id, with its world, its defaults and a summary.",
    "AGENTS": "Each agent's class, by the name that specs use.",
    "State": "What a rule is given: the declared parameters and arrays.",
    "__version__": "The package's version.",
}


def on_config(config: Any) -> None:
    """Add the generated pages to the navigation."""
    config.nav += [
        {"API reference": [{name: f"api/{name}.md"} for name in MODULES]},
        {"Env reference": [{env_id: f"envs/{env_id}.md"} for env_id in ENVS]},
    ]
    config.nav[-3]["More"].append({"Examples": "examples.md"})


def on_files(files: Files, config: Any) -> None:
    """Add the generated pages and pictures."""
    for name, content in _generated():
        files.append(File.generated(config, name, content=content))


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Point the links that are written for the repository at the site's pages."""
    markdown = re.sub(r"\]\((\.\./)?README\.md", "](index.md", markdown)
    markdown = re.sub(r"\]\((\.\./)?examples/?([^)]*)\)", _example_link, markdown)
    return re.sub(r"\]\((docs/|\.\./(?=[A-Z]))", "](", markdown)


def on_post_build(config: Any) -> None:
    """Fail if a public name has no entry."""
    for module in MODULES:
        page = Path(config.site_dir, "api", f"{module}.html").read_text(encoding="utf-8")
        for name in import_module(module).__all__:
            if not re.search(rf'<h2 id="([\w.]+\.)?{name}"', page, re.IGNORECASE):
                raise PluginError(f"the reference has no entry for {module}.{name}")


def _example_link(link: re.Match[str]) -> str:
    return f"](examples.md#{link[2].replace('.', '')})" if link[2] else "](examples.md)"


def _generated() -> Iterator[tuple[str, Any]]:
    yield "index.md", (ROOT / "README.md").read_text(encoding="utf-8")
    for name in ("CHANGELOG.md", "CONTRIBUTING.md", "LICENSE"):
        yield name, (ROOT / name).read_text(encoding="utf-8")
    yield "examples.md", "\n".join(["# Examples\n", *map(_example, EXAMPLES)])
    for module in MODULES:
        yield f"api/{module}.md", _api_page(module)
    for env_id in ENVS:
        yield f"envs/{env_id}.md", _env_page(env_id)
        yield f"envs/{env_id}.png", _picture(env_id)


def _example(name: str) -> str:
    text = (ROOT / "examples" / name).read_text(encoding="utf-8")
    if name.endswith(".csv"):
        text = "".join(text.splitlines(keepends=True)[:6]) + "…\n"
    language = {"py": "python", "toml": "toml"}.get(name.rpartition(".")[2], "text")
    return f"## {name}\n\n```{language}\n{text}```\n"


def _api_page(module: str) -> str:
    package = import_module(module)
    entries = [_entry(name, getattr(package, name)) for name in package.__all__]
    return "\n".join([f"# {module}\n\n{inspect.getdoc(package)}\n", *entries])


def _entry(name: str, value: Any) -> str:
    if name in _VALUES:
        return f"## `{name}`\n\n{_VALUES[name]}\n"
    if not value.__doc__:
        raise PluginError(f"{name} has no docstring")
    text = f"::: {value.__module__}.{value.__qualname__}\n    options:\n"
    if value in AGENTS.values():  # its rules are not for users to call
        call = f"{name}{inspect.signature(value)}".replace(", *, ", ",\n    *, ")
        extra = [f"`{m}()`" for m in ("indices", "posterior", "predict") if hasattr(value, m)]
        methods = ", and ".join(["those of [Agent](#gym_bandits.agents.base.agent.Agent)", *extra])
        return (
            f"## {name}\n\n```python\n{call}\n```\n\nIts spec is `{value.name}`, and its methods "
            f"are {methods}.\n\n{text}      {_DOCSTRING_ONLY}\n\n{_inherited_arguments(value)}"
        )
    if name == "Agent":
        return f"{text}      inherited_members: true\n      members: {_AGENT_METHODS}\n"
    is_study = hasattr(value, "config_type") and name != "Study"
    return f"{text}      inherited_members: {str(is_study).lower()}\n"


def _inherited_arguments(cls: type) -> str:
    """Return a table of the arguments that an agent's parents describe."""
    own, *inherited = map(_arguments_in, cls.__mro__)
    described = ChainMap(*inherited)
    names = [name for name in inspect.signature(cls).parameters if name not in own]
    if missing := [name for name in names if name not in described]:
        raise PluginError(f"no docstring describes the argument {missing[0]} of {cls.__name__}")
    rows = "".join(f"| `{name}` | {described[name]} |\n" for name in names)
    return f"| Shared argument | Description |\n|---|---|\n{rows}"


def _arguments_in(cls: type) -> dict[str, str]:
    section = inspect.cleandoc(cls.__doc__ or "").partition("Args:\n")[2].partition("\n\n")[0]
    return dict(re.findall(r"^    (\w+): (.*)", re.sub(r"\n {8}", " ", section), re.MULTILINE))


def _env_page(env_id: str) -> str:
    env: Any = gym.make(env_id).unwrapped
    world, problem, (_, info) = env.world, env.world.problem, env.reset(seed=0)
    cls, summary = type(world), ENVS[env_id].summary
    action = "a weight for each arm" if problem.is_batched else "the arm to pull"
    reward = "0 or 1" if problem.binary else "a real number"
    if problem.reports_arrivals:
        reward = f"the sum of the outcomes that arrive in the step, each of which is {reward}"
    end = f"{'at most ' if problem.stops_early else ''}{problem.n_steps:,} steps"
    has_design = "design" in world.parameters
    shown = DESIGN_STATE if has_design else OBSERVATIONS[problem.observation]
    facts = {
        "Actions": f"`{_space(env.action_space)}`: {action}",
        "Observations": f"`{_space(env.observation_space)}`: {shown}",
        "Rewards": reward,
        "Episode": f"it terminates after {end}, and is never truncated",
        "`info`": ", ".join(f"`{key}`" for key in info),
    }
    given = cls.defaults() | ENVS[env_id].defaults
    defaults = [
        f"`{name}={given[name]!r}`"
        for name in cls.arguments()
        if isinstance(given[name], str | int | float | tuple)
    ]
    rows = "\n".join(f"| {key} | {value} |" for key, value in facts.items())
    return f"""# {env_id}

{summary[0].upper()}{summary[1:]}.

```python
env = gym.make("gym_bandits:{env_id}", render_mode="rgb_array")
```

![Each arm's share of the pulls and its mean reward]({env_id}.png)

This is `env.render()` after an episode of Thompson sampling.

## Description and arguments

::: {cls.__module__}.{cls.__qualname__}
    options:
      {_DOCSTRING_ONLY}

Every env also takes `observation` and `render_mode`, and has `env.unwrapped.means` and
`env.unwrapped.action_masks()`. Any attributes above are on `env.unwrapped.world`.
[Environments](../environments.md#info) explains the keys of `info`.

## Actions, observations and rewards

| Part | With the defaults |
|---|---|
{rows}
| Arguments | {", ".join(defaults) or "none has a fixed default"} |
"""


def _space(space: Any) -> str:
    return f"Box(shape={space.shape})" if isinstance(space, gym.spaces.Box) else str(space)


def _picture(env_id: str) -> bytes:
    env: Any = gym.make(env_id, render_mode="rgb_array")
    problem = env.unwrapped.world.problem
    agent: Any = ThompsonGaussian(problem.n_arms, problem.noise or 0.5, seed=0)
    if problem.is_contextual:
        sizes = problem.n_arms, problem.arm_features or problem.n_features
        agent = LinThompson(*sizes, problem.scale.width, shared=problem.arm_features > 0, seed=0)
    (obs, _), is_over = env.reset(seed=0), False
    while not is_over:
        action = agent.probabilities().astype("float32") if problem.is_batched else agent.act(obs)
        obs, reward, is_over, _, info = env.step(action)
        agent.update(action, reward, info)
    Image.fromarray(env.render()).save(content := io.BytesIO(), "png")
    return content.getvalue()
