name: CI
on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup update --no-self-update stable
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os != 'Linux'
        run: cargo test --locked

  build:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup update --no-self-update stable
      - shell: bash
        run: |
          cargo install --locked --path . --root fivekeep --no-track
          fivekeep/bin/fivekeep man -o fivekeep/share/man/man1
          mkdir fivekeep/share/completions
          for shell in bash zsh fish powershell; do
            fivekeep/bin/fivekeep completions "$shell" >"fivekeep/share/completions/fivekeep.$shell"
          done
          cp README.md CHANGELOG.md LICENSE-* fivekeep
          tar czf "fivekeep-$GITHUB_REF_NAME-$RUNNER_OS-$RUNNER_ARCH.tar.gz" fivekeep
      - run: pipx run maturin build --release --locked --bindings bin --out .
      - uses: actions/upload-artifact@v6
        with:
          name: fivekeep-${{ runner.os }}-${{ runner.arch }}
          path: |
            fivekeep-*.tar.gz
            fivekeep-*.whl

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum fivekeep-*.tar.gz fivekeep-*.whl >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag \
            --notes "CHANGELOG.md lists what is new." fivekeep-*.tar.gz fivekeep-*.whl SHA256SUMS
