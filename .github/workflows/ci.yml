name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        include:
          - python: "3.11"
            constraint: .ci/lowest.txt
          - python: "3.11"
          - python: "3.13"
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # a test runs the last release's manual
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run
        env:
          PIP_CONSTRAINT: ${{ matrix.constraint }}
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
