# This workflow has been linted with actionlint, and has never run.
name: Test and make a release folder

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install the libraries that the bpy wheel loads
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libegl1 libgl1 libgl1-mesa-dri libsm6 libxfixes3 libxi6 libxkbcommon0 libxxf86vm1
      - name: Test
        shell: bash
        # The real bones, the Blender application and Wine are not here, so their tests may skip.
        run: CI='' python tools/run.py test

  release:
    runs-on: ubuntu-latest
    needs: test
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python tools/run.py lint
      - run: python tools/run.py release --output dist/release
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/release
