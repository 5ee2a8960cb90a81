# Checks the Fivetran account every Monday. Move this file to .github/workflows/ in the repository that holds
# fivekeep.toml, then set in that repository:
#   the secrets FIVETRAN_API_KEY and FIVETRAN_API_SECRET, from `fivekeep key create NAME --preset audit`
#   the variable FIVEKEEP_GIT_URL, the repository that you install fivekeep from
name: Fivetran check
on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$FIVEKEEP_GIT_URL" fivekeep
        env:
          FIVEKEEP_GIT_URL: ${{ vars.FIVEKEEP_GIT_URL }}
      - run: fivekeep --read-only check --fail-on medium
        env:
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_API_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_API_SECRET }}
