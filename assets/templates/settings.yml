defaults:
  run:
    working-directory: @FOLDER@
env:
  FIVEKEEP_HOME: .fivekeep
  FIVEKEEP_GIT_URL: ${{ vars.FIVEKEEP_GIT_URL }}
  FIVEKEEP_GIT_REV: ${{ vars.FIVEKEEP_GIT_REV }} # fivekeep is built again only when this changes.
