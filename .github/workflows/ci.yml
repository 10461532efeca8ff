name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19", "22"]
    steps:
      - uses: actions/checkout@v4
        with:
          # The install check clones this checkout, which needs its history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu restricts the user namespaces that the sandbox needs.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  slow:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "20.19"
          cache: npm
      # Ubuntu restricts the user namespaces that the sandbox needs.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update -qq && sudo apt-get install -qq -y bubblewrap postgresql
      # The recipes of docs/projects.md run on the real tools. The runner has Cargo already.
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          micromamba create --quiet --yes --prefix "$RUNNER_TEMP/tools" --override-channels --channel conda-forge uv pytest go-nocgo
          npm install --global pnpm@12
          echo "$RUNNER_TEMP/tools/bin" >> "$GITHUB_PATH"
          ls -d /usr/lib/postgresql/*/bin >> "$GITHUB_PATH"
      - run: npm ci --include=dev --ignore-scripts
      - run: npm run test:slow
      - run: npm run test:agents -- claude codex pi
