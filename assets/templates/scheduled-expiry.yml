# Ends the temporary grants that are due, every hour. It sees only the grants that have reached the default branch.
# It belongs in .github/workflows/. To set it up:
#   1. Set the variables FIVEKEEP_GIT_URL and FIVEKEEP_GIT_REV to the repository and the commit to build fivekeep from.
#   2. Create the environment fivetran-expiry, with no required reviewers, and limit it to the default branch. In it,
#      set the secrets FIVETRAN_WRITE_KEY and FIVETRAN_WRITE_SECRET, from `fivekeep key create NAME --preset access`.
#   3. In the repository's settings, allow GitHub Actions to create pull requests.
name: Fivetran expiry
on:
  schedule:
    - cron: "7 * * * *"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: fivetran-expires
# @SETTINGS@
jobs:
  expire:
    runs-on: ubuntu-latest
    environment: fivetran-expiry
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
      # @INSTALL@
      - run: fivekeep expire --yes
        env:
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_WRITE_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_WRITE_SECRET }}
      # @RECORD@
