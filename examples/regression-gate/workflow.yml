# For GitHub Actions. Copy this file to .github/workflows/ and `gate` to ci/, set the repository's
# variable CPROF_URL to the address of cprof's source, and adapt the two steps that name `benchmark`.
name: Performance
on: pull_request
permissions:
  contents: read
  pull-requests: write

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: before
      - uses: actions/checkout@v4
        with:
          path: after

      - name: Install cprof
        env:
          CPROF_URL: ${{ vars.CPROF_URL }}
        run: |
          git clone --depth 1 "$CPROF_URL" cprof
          cprof/packages/install build
          meson setup cprof/build cprof -Dviewer=false -Dtests=false
          ninja -C cprof/build
          sudo meson install -C cprof/build

      - name: Build both sides
        run: |
          for side in before after; do
            cmake -S "$side" -B "$side/build" -DCMAKE_BUILD_TYPE=RelWithDebInfo
            cmake --build "$side/build" --target benchmark
          done

      - name: Compare
        run: |
          after/ci/gate before/build/benchmark after/build/benchmark >summary.md

      - name: Post the summary
        if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
          FROM_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          cat summary.md >>"$GITHUB_STEP_SUMMARY"
          # The token of a pull request from a fork cannot write comments.
          if [ -s summary.md ] && [ "$FROM_FORK" = false ]; then
            gh pr comment "$PULL_REQUEST" --body-file summary.md
          fi
