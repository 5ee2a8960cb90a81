      - name: Say where fivekeep comes from
        run: |
          : "${FIVEKEEP_GIT_URL:?Set this repository variable to the git repository that you install fivekeep from}"
          : "${FIVEKEEP_GIT_REV:?Set this repository variable to a commit of that repository}"
      - id: built
        uses: actions/cache/restore@v5
        with:
          path: ~/.local/fivekeep
          key: fivekeep-binary-${{ runner.os }}-${{ env.FIVEKEEP_GIT_REV }}
      - if: steps.built.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$FIVEKEEP_GIT_URL" --rev "$FIVEKEEP_GIT_REV" --root ~/.local/fivekeep fivekeep
      - if: steps.built.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ~/.local/fivekeep
          key: fivekeep-binary-${{ runner.os }}-${{ env.FIVEKEEP_GIT_REV }}
      - run: echo ~/.local/fivekeep/bin >>"$GITHUB_PATH"
      # Only the records are taken. Nobody has reviewed that branch, and a record cannot give access.
      - name: Read the records that wait in a pull request
        run: |
          if git fetch origin fivekeep/records; then
            git restore --source FETCH_HEAD --overlay --worktree -- fivekeep-records || true
          fi
