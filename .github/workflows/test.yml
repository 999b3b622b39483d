name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    env:
      CLOSURE_DATA: ${{ github.workspace }}/runs/data
      CLOSURE_REQUIRE_ALL: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: sudo apt-get update && sudo apt-get install -y gfortran
      - run: make .venv/installed && .venv/bin/closure data
      - run: make test
