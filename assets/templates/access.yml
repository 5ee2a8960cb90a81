# Plans each change to access.toml on its pull request, applies it on merge, and looks for drift every day.
# In the repository that holds access.toml and fivekeep.toml:
#   1. Move this file to .github/workflows/.
#   2. Set the secrets FIVETRAN_API_KEY and FIVETRAN_API_SECRET, from `fivekeep key create NAME --preset audit`.
#   3. Create the environments fivetran, with required reviewers, and fivetran-expiry, without. Limit both to main.
#      In each, set the secrets FIVETRAN_WRITE_KEY and FIVETRAN_WRITE_SECRET, of a key that may change roles.
#   4. Set the variable FIVEKEEP_GIT_URL to the repository that you install fivekeep from.
#   5. Require a review of access.toml, fivekeep.toml and this file in CODEOWNERS.
name: Fivetran access
on:
  pull_request:
    paths: [access.toml]
  push:
    branches: [main]
    paths: [access.toml]
  schedule:
    - cron: "27 6 * * *"
  workflow_dispatch: # Applies the whole file, with what a merge held back and however many lose access.
permissions:
  contents: read
env:
  FIVEKEEP_HOME: .fivekeep
  FIVEKEEP_VERSION: "@VERSION@" # It is built again only when this changes.
jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    concurrency: fivetran-plan-${{ github.ref }}
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      # @INSTALL@
      - run: git show HEAD^:access.toml >before.toml || true
      - run: fivekeep --read-only plan --access access.toml --since before.toml --allow-many -o plan.json --summary summary.md
        env:
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_API_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_API_SECRET }}
      - name: Comment, in place of the last time
        if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          own='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- fivekeep -->"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$own" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@summary.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@summary.md
          fi
  apply:
    if: github.event_name == 'push' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    environment: fivetran
    concurrency: fivetran-applies
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      # @INSTALL@
      - name: Plan and apply
        env:
          BEFORE: ${{ github.event.before }}
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_WRITE_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_WRITE_SECRET }}
        run: |
          if [ "$GITHUB_EVENT_NAME" = push ]; then
            # Without the commit before, nothing would tell this change from drift.
            git cat-file -e "$BEFORE^{commit}"
            git show "$BEFORE:access.toml" >before.toml || true
            fivekeep plan --access access.toml --since before.toml -o plan.json
          else
            fivekeep plan --access access.toml --allow-many -o plan.json
          fi
          fivekeep apply plan.json --yes --ticket "$GITHUB_SHA"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: journal
          path: .fivekeep/accounts
          include-hidden-files: true
  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # @INSTALL@
      - run: fivekeep --read-only check --access access.toml --only access-differs
        env:
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_API_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_API_SECRET }}
  expire:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    environment: fivetran-expiry
    concurrency: fivetran-writes
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      # @INSTALL@
      # @EXPIRE@
