# Ends the temporary grants that are due, every hour. In the repository that holds fivekeep.toml:
#   1. Move this file to .github/workflows/.
#   2. Set the secrets FIVETRAN_WRITE_KEY and FIVETRAN_WRITE_SECRET, of a key that may change roles.
#   3. Set the variable FIVEKEEP_GIT_URL to the repository that you install fivekeep from.
# It sees only the grants that have been pushed, and pushes the policy without those that it ended.
name: Fivetran expiry
on:
  schedule:
    - cron: "7 * * * *"
  workflow_dispatch:
permissions:
  contents: write
concurrency: fivetran-writes
env:
  FIVEKEEP_HOME: .fivekeep
  FIVEKEEP_VERSION: "@VERSION@" # It is built again only when this changes.
jobs:
  expire:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # @INSTALL@
      # @EXPIRE@
