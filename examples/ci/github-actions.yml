# For .github/workflows/. Replace OWNER with whoever holds your copy of streamcheck, and `make` and `./server` with yours.
name: streams
on:
  pull_request:
  schedule:
    - cron: "0 3 * * *"

permissions:
  contents: read

jobs:
  # Replays the recording that is committed beside known.yaml. It takes seconds, and only a regression fails.
  recorded:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: make
      - uses: OWNER/streamcheck@v0.1.0
        with:
          server: ./server --bind 127.0.0.1 --port {port} --dir {dir}
          known: known.yaml
      # streamcheck-out/junit.xml is for any action that shows JUnit results.
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: recorded, path: streamcheck-out}

  # The other gate needs no file: it searches for cases in which the base branch's build does better.
  compared:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - run: make && make -C base
      - uses: OWNER/streamcheck@v0.1.0
        with:
          server: ./server --bind 127.0.0.1 --port {port} --dir {dir}
          base: base/server --bind 127.0.0.1 --port {port} --dir {dir}
          arguments: --time 60s
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: compared, path: streamcheck-out}

  # A new seed each night looks for faults that known.yaml lacks.
  nightly:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: make
      - uses: OWNER/streamcheck@v0.1.0
        with:
          server: ./server --bind 127.0.0.1 --port {port} --dir {dir}
          known: known.yaml
          arguments: --seed ${{ github.run_id }} --shard ${{ matrix.shard }}/4 --time 10m
      # `streamcheck merge shard-* --out DIR` makes one report of these.
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: streamcheck-out
