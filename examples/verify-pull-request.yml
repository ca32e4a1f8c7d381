# Passes a pull request only if its diff is exactly what a notarised session's model wrote.
#
# The target branch holds .github/sworn/trust (your trust file) and .github/sworn/sworn-verify.mjs (from dist/).
# The author runs `sworn commit`, and pushes the bundle beside the branch, since a commit cannot hold its own proof:
#
#   sworn export --out /tmp/session.sworn
#   git push origin "$(git hash-object -w /tmp/session.sworn):refs/sworn/$(git rev-parse HEAD)"
name: Verify the agent's record

# This trigger takes the workflow and the checkout from the target branch. The pull request's files are only read as data.
on: pull_request_target

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    env:
      COMMIT: ${{ github.event.pull_request.head.sha }}
      SOURCE: ${{ github.event.pull_request.head.repo.clone_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Fetch the commit and its bundle
        run: |
          git fetch "$SOURCE" "$COMMIT" "refs/sworn/$COMMIT:refs/sworn/bundle"
          git cat-file blob refs/sworn/bundle > "$RUNNER_TEMP/bundle"
      - name: Verify
        run: |
          verify() {
            node .github/sworn/sworn-verify.mjs "$RUNNER_TEMP/bundle" --trust .github/sworn/trust --commit "$COMMIT" "$@"
          }
          verify --require integrity,exchanges,complete,edits
          # The record names its own base, which must already be on the target branch.
          git merge-base --is-ancestor "$(verify --json | jq -r .claims.edits.data.base)" HEAD
