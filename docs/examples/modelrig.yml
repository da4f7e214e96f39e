# Copy to .github/workflows/modelrig.yml and set MODELRIG below. The paths are those that `modelrig init` writes.
name: modelrig

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # Your copy of the modelrig repository, pinned to a commit.
  MODELRIG: git+https://github.com/YOUR-ORG/modelrig.git#COMMIT

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - run: npm install --global --install-links --allow-git=root "$MODELRIG"
      - name: Check the routes, and annotate their lines
        run: modelrig validate --strict --format github --out modelrig.sarif
      # Needs code scanning. Without it, delete this step: the annotations still show.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('modelrig.sarif') != '' }}
        with: { sarif_file: modelrig.sarif, category: modelrig }

  guard-eval-shard:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - run: npm install --global --install-links --allow-git=root "$MODELRIG"
      - name: Measure the guards on one part of the cases
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # Set the gates for your own data. Exit 1 or 3 speaks for this part alone, so the merge decides.
        run: |
          code=0
          GITHUB_STEP_SUMMARY='' guard-eval modelrig/datasets --max-missed 35% --max-false-alarms 5% \
            --budget-usd 2 --shard "$SHARD/$SHARDS" --out "shard-$SHARD.json" || code=$?
          case "$code" in 0 | 1 | 3) ;; *) exit "$code" ;; esac
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  guard-eval:
    needs: guard-eval-shard
    # A skipped job would count as a passing check. This one runs, and fails on the missing shard.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - run: npm install --global --install-links --allow-git=root "$MODELRIG"
      - uses: actions/download-artifact@v5
        with: { pattern: shard-*, merge-multiple: true }
      - name: Merge the parts, and judge the gates
        run: modelrig report shard-*.json --out guard-eval.json --out guard-eval.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: guard-eval, path: guard-eval.* }

  bakeoff:
    # A pull request from a fork gets no secrets.
    if: ${{ github.event_name == 'pull_request' && !github.event.pull_request.head.repo.fork }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # The checkout is the merge of the pull request, and its first parent is the base branch.
      - uses: actions/checkout@v5
        with: { fetch-depth: 2 }
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - run: npm install --global --install-links --allow-git=root "$MODELRIG"
      - name: Test each changed route against the base branch
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: modelrig bakeoff --against HEAD^1 --until-settled --budget-usd 2 --out bakeoff.json --out bakeoff.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: bakeoff, path: bakeoff.* }
