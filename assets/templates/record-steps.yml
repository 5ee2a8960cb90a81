      - name: Bring the records and policy edits back, in one pull request
        if: always()
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git config user.name fivekeep
          git config user.email fivekeep@users.noreply.github.com
          base=$(git rev-parse HEAD)
          for path in fivekeep.toml access.toml fivekeep-records; do
            if [ -e "$path" ]; then git add "$path"; fi
          done
          git diff --cached --quiet || git commit --quiet --message "Record what fivekeep's jobs did"
          # Another job may push to the branch at the same moment.
          for attempt in 1 2 3; do
            if git fetch origin fivekeep/records; then
              git merge --quiet --no-edit --strategy-option ours FETCH_HEAD
              git diff --quiet FETCH_HEAD HEAD && break
            fi
            git diff --quiet "$base" HEAD && break
            git push origin HEAD:refs/heads/fivekeep/records && break
            [ "$attempt" != 3 ]
          done
          git diff --quiet "$base" HEAD && exit
          if [ -z "$(gh pr list --head fivekeep/records --state open --json number --jq '.[].number')" ]; then
            gh pr create --head fivekeep/records --base "$GITHUB_REF_NAME" --title "Record what fivekeep's jobs did" \
              --body "The records of the jobs' runs, and their edits to the policy. Once this is merged, everyone's history has them."
          fi
