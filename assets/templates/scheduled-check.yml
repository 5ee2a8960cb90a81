# Checks the Fivetran account every day, also against access.toml if there is one.
# It belongs in .github/workflows/. To set it up:
#   1. Set the variables FIVEKEEP_GIT_URL and FIVEKEEP_GIT_REV to the repository and the commit to build fivekeep from.
#   2. Set the secrets FIVETRAN_API_KEY and FIVETRAN_API_SECRET, from `fivekeep key create NAME --preset audit`.
#   3. To have drift reported too, run `fivekeep snapshot fivetran-baseline` beside the policy and commit that folder.
#   4. To have new findings posted to a chat, set the secret FIVEKEEP_WEBHOOK_URL.
name: Fivetran check
on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:
permissions:
  contents: read
# @SETTINGS@
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      # @INSTALL@
      # Only the digests of what has been posted are kept from run to run. GitHub drops a cache after a week unused.
      - uses: actions/cache/restore@v5
        with:
          path: @POSTED@
          key: fivekeep-posted-${{ github.run_id }}
          restore-keys: fivekeep-posted-
      # @DIRECTORY_STEP@
      - run: |
          if [ -d fivetran-baseline ]; then set -- --baseline fivetran-baseline; fi
          fivekeep --read-only check "$@" --fail-on medium @DIRECTORY@ ${FIVEKEEP_WEBHOOK_URL:+--notify}
        env:
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_API_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_API_SECRET }}
          FIVEKEEP_WEBHOOK_URL: ${{ secrets.FIVEKEEP_WEBHOOK_URL }}
          # @DIRECTORY_SECRET@
      - uses: actions/cache/save@v5
        if: always()
        with:
          path: @POSTED@
          key: fivekeep-posted-${{ github.run_id }}
