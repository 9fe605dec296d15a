# A tag such as v0.1.0 makes a draft release, with a wheel and an archive for each platform.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # Zig links against glibc 2.17, which every current Linux distribution can run.
          - {runner: ubuntu-24.04, name: linux-x86_64, flags: --zig --compatibility manylinux2014}
          - {runner: ubuntu-24.04-arm, name: linux-aarch64, flags: --zig --compatibility manylinux2014}
          - {runner: macos-14, name: macos-arm64, flags: ""}
          - {runner: macos-14, name: macos-x86_64, flags: --target x86_64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: rustup update stable && pip install 'maturin[zig]'
      - if: matrix.name == 'macos-x86_64'
        run: rustup target add x86_64-apple-darwin
      - run: maturin build --release --strip --out dist ${{ matrix.flags }}
      - name: Try the wheel's program, and make an archive of it
        run: |
          unzip -j dist/*.whl '*/scripts/streamcheck'
          ./streamcheck demo
          tar -czf dist/streamcheck-${{ matrix.name }}.tar.gz streamcheck LICENSE
      - name: Try the virtual clock
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y redis-server
          ./streamcheck check --spawn redis-server --seed 1 --cases 500 --faults clock
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {path: dist, merge-multiple: true}
      - working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.whl *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes -- *
