# Checks the Fivetran account for drift every day. In the repository that holds fivekeep.toml:
#   1. Move this file to .github/workflows/.
#   2. Run `fivekeep snapshot fivetran-baseline` and commit that folder. Do so again to accept what has changed.
#   3. Set the secrets FIVETRAN_API_KEY and FIVETRAN_API_SECRET, from `fivekeep key create NAME --preset audit`.
#   4. Set the variable FIVEKEEP_GIT_URL to the repository that you install fivekeep from.
#   5. To have new findings posted to a chat, set the secret FIVEKEEP_WEBHOOK_URL.
name: Fivetran check
on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:
permissions:
  contents: read
env:
  FIVEKEEP_HOME: .fivekeep
  FIVEKEEP_VERSION: "@VERSION@" # It is built again only when this changes.
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # @INSTALL@
      # Only the digests of what has been posted are kept from run to run. GitHub drops a cache after a week unused.
      - uses: actions/cache/restore@v4
        with:
          path: .fivekeep/accounts
          key: fivekeep-posted-${{ github.run_id }}
          restore-keys: fivekeep-posted-
      # @DIRECTORY_STEP@
      - run: fivekeep --read-only check --baseline fivetran-baseline --fail-on medium @DIRECTORY@ ${FIVEKEEP_WEBHOOK_URL:+--notify}
        env:
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_API_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_API_SECRET }}
          FIVEKEEP_WEBHOOK_URL: ${{ secrets.FIVEKEEP_WEBHOOK_URL }}
          # @DIRECTORY_SECRET@
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: .fivekeep/accounts
          key: fivekeep-posted-${{ github.run_id }}
