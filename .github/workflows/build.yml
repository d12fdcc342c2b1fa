name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  app:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last is the default.
          python-version: |
            3.15
            3.11
      - name: Check, test, build and self-test
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Build and self-test
        if: runner.os != 'Linux'
        run: |
          python packaging/run.py build
          dist/lbpstudio/lbpstudio --self-test
      - uses: actions/upload-artifact@v4
        with:
          name: lbpstudio-${{ runner.os }}
          path: dist/lbpstudio-*
          if-no-files-found: error
