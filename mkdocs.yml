site_name: gymnasium-bandits
strict: true
use_directory_urls: false  # so that the site opens from a folder too
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/reference.py]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
  navigation_depth: 2
extra_css: [site.css]
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            members_order: source
            docstring_section_style: list
            docstring_options: {warnings: false}
nav:
  - Home: index.md
  - Start: [getting-started.md, choosing.md, suite.md, leaderboard.md]
  - Bandits: [environments.md, agents.md, experiments.md, own-agents.md, best-arm.md, extending.md]
  - Deep RL: [sb3.md, meta-rl.md, libraries.md]
  - Experiments on users: [ab-tests.md, always-on.md, logs.md]
  - Clinical trials: [designs.md, trial.md, analysis.md]
  - More: [tables.md, methods.md, promises.md, command.md, performance.md, reproduction.md, CHANGELOG.md, CONTRIBUTING.md]
