name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lint

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.9", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the update test installs the last release
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - if: runner.os != 'Windows'
        run: make test
      - name: Test without the end-to-end suite, which needs a POSIX terminal
        if: runner.os == 'Windows'
        shell: bash
        env:
          PYTHONUTF8: "1" # for the tests' own files; they start the product without it
        run: |
          wheels=$(python -c "import sys; print(sys.prefix)")/wheels
          python -m pip install -r requirements-dev.txt
          python -m pip download --only-binary=:all: -d "$wheels" -r hooks/requirements.txt
          python -m pip download --only-binary=:all: -d "$wheels" hatchling
          python -m pytest -n 3
