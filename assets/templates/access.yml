# Plans each change to access.toml on its pull request, and applies it once it is merged.
# It belongs in .github/workflows/. To set it up:
#   1. Set the variables FIVEKEEP_GIT_URL and FIVEKEEP_GIT_REV to the repository and the commit to build fivekeep from.
#   2. Set the secrets FIVETRAN_API_KEY and FIVETRAN_API_SECRET, from `fivekeep key create NAME --preset audit`.
#   3. Create the environment fivetran, and limit it to the default branch. In it, and nowhere else, set the secrets
#      FIVETRAN_WRITE_KEY and FIVETRAN_WRITE_SECRET, from `fivekeep key create NAME --preset access`.
#   4. In the repository's settings, allow GitHub Actions to create pull requests.
#   5. Require a review of access.toml, fivekeep.toml and .github/ in CODEOWNERS.
name: Fivetran access
on:
  pull_request:
    paths: [@ACCESS_FILE@]
  push:
    paths: [@ACCESS_FILE@]
  workflow_dispatch: # Applies the whole file, with what a merge held back and however many lose access.
permissions:
  contents: read
# @SETTINGS@
jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    concurrency: fivetran-plan-${{ github.ref }}
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
      # @INSTALL@
      # @DIRECTORY_STEP@
      - run: git show HEAD^:./access.toml >before.toml || true
      - run: fivekeep --read-only plan --access access.toml --since before.toml --allow-many -o plan.json --summary summary.md
        env:
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_API_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_API_SECRET }}
          # @DIRECTORY_SECRET@
      - name: Comment, in place of the last time
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          [ -f summary.md ] || exit 0
          issues="repos/$GITHUB_REPOSITORY/issues"
          own='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- fivekeep -->"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$own" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@summary.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@summary.md
          fi
  apply:
    if: github.event_name != 'pull_request' && github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    environment: fivetran
    concurrency:
      group: fivetran-applies
      queue: max # Otherwise a third merge would cancel the second one's job, and its change would be lost.
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.ref }} # The newest commit, so that a job that starts late applies no old file.
          fetch-depth: 0
      # @INSTALL@
      # @DIRECTORY_STEP@
      - name: Plan and apply
        env:
          BEFORE: ${{ github.event.before }}
          FIVETRAN_API_KEY: ${{ secrets.FIVETRAN_WRITE_KEY }}
          FIVETRAN_API_SECRET: ${{ secrets.FIVETRAN_WRITE_SECRET }}
          # @DIRECTORY_SECRET@
        run: |
          if [ "$GITHUB_EVENT_NAME" = push ]; then
            # The first push has no commit before it, and changes nothing. Any other must have one.
            case "$BEFORE" in *[!0]*) ;; *) BEFORE=HEAD ;; esac
            git cat-file -e "$BEFORE^{commit}"
            git show "$BEFORE:./access.toml" >before.toml || true
            fivekeep plan --access access.toml --since before.toml -o plan.json
          else
            fivekeep plan --access access.toml --allow-many -o plan.json
          fi
          fivekeep apply plan.json --yes --ticket "$GITHUB_SHA"
          # Whatever was held back still differs from the file, and fails the job.
          fivekeep check --access access.toml --only access-differs
      # @RECORD@
