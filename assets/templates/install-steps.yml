      - id: built
        uses: actions/cache/restore@v4
        with:
          path: ~/.local/fivekeep
          key: fivekeep-binary-${{ runner.os }}-${{ env.FIVEKEEP_VERSION }}
      - if: steps.built.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$FIVEKEEP_GIT_URL" --tag "v$FIVEKEEP_VERSION" --root ~/.local/fivekeep fivekeep
        env:
          FIVEKEEP_GIT_URL: ${{ vars.FIVEKEEP_GIT_URL }}
      - if: steps.built.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.local/fivekeep
          key: fivekeep-binary-${{ runner.os }}-${{ env.FIVEKEEP_VERSION }}
      - run: echo ~/.local/fivekeep/bin >>"$GITHUB_PATH"
