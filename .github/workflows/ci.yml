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
          - scripts/check-matrix fast_math
          - scripts/check-matrix libcxx
          - scripts/check-matrix windows
          - scripts/check-matrix armhf
          - scripts/check-matrix wasm
          - scripts/check-matrix web cortex_m
          - scripts/docs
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

  # These two have never run, so they may fail without failing the workflow.
  untested:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    continue-on-error: true
    timeout-minutes: 60
    defaults: { run: { shell: bash } }
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: macos-latest, options: "", folder: . }
          - { system: windows-latest, options: "-T ClangCL", folder: Release }
    steps:
      - uses: actions/checkout@v4
      - run: cmake -B build/library -DTFDSL_FIND_CUDA=OFF ${{ matrix.options }}
      - run: cmake --install build/library --prefix build/prefix
      - run: cmake -S tests/system/install/find_package -B build/user -Dtfdsl_ROOT="$PWD/build/prefix" ${{ matrix.options }}
      - run: cmake --build build/user --target header_only my_program --config Release --parallel 2
      # Each trains a model, and fails if its loss does not fall.
      - run: cd build/user/${{ matrix.folder }} && ./header_only && ./my_program
