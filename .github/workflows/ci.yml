name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.command }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        command:
          - scripts/test --all
          - scripts/check-onnx
          - scripts/lint
          - scripts/check-install
          - scripts/check-releases
          - CXX=g++ scripts/check-releases
          - scripts/check-matrix gcc12
          - scripts/check-matrix header_only
          - scripts/check-matrix current
          - scripts/check-matrix asan
          - scripts/check-matrix tsan
          - scripts/check-matrix aarch64
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          # scripts/check-releases takes its programs from the history.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ${{ matrix.command }}
