# For .github/workflows/. Replace the image with your server's, and STREAMCHECK_GIT with where you keep streamcheck.
name: streams
on:
  pull_request:
  schedule:
    - cron: "0 3 * * *"

env:
  STREAMCHECK_TARGET: redis://127.0.0.1:6379
  STREAMCHECK_GIT: ${{ vars.STREAMCHECK_GIT }}

jobs:
  pull-request:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    services:
      server:
        image: redis:7.4
        ports: ["127.0.0.1:6379:6379"]
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$STREAMCHECK_GIT" streamcheck
      - run: streamcheck check --seed 1 --cases 5000 --known known.yaml --out out
      - if: always()
        run: cat out/report.md >> "$GITHUB_STEP_SUMMARY"
      # out/junit.xml is for any action that shows JUnit results.
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: streamcheck, path: out}

  nightly:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    services:
      server:
        image: redis:7.4
        ports: ["127.0.0.1:6379:6379"]
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$STREAMCHECK_GIT" streamcheck
      - run: streamcheck check --seed "$GITHUB_RUN_ID" --shard ${{ matrix.shard }}/4 --time 10m --known known.yaml --out out
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: out

  merge:
    if: always() && github.event_name == 'schedule'
    needs: nightly
    runs-on: ubuntu-latest
    steps:
      - run: cargo install --locked --git "$STREAMCHECK_GIT" streamcheck
      - uses: actions/download-artifact@v4
        with: {pattern: shard-*, path: shards}
      - run: streamcheck merge shards/* --out out
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: streamcheck, path: out}
