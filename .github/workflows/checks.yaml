# Runs .ci/run, which installs what it needs and then runs every check.
name: checks
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    # .ci/run installs Debian packages as root. --init reaps the servers that the tests kill.
    container:
      image: golang:1.26-bookworm
      options: --init
    steps:
    - uses: actions/checkout@v6
      with:
        # The upgrade suite and `make verify` build earlier releases from the history.
        fetch-depth: 0
        persist-credentials: false
    - name: Let Git use the checkout, which belongs to the runner's user
      run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
    - uses: azure/setup-helm@v5
      with:
        version: v4.2.0
    - uses: actions/cache@v5
      with:
        path: |
          ~/.cache/shortlink
          ~/.cache/go-build
          /go/pkg/mod
        key: checks-${{ hashFiles('**/go.sum', 'hack/toolcache/*.go') }}
        restore-keys: checks-
    - run: .ci/run
      env:
        SHORTLINK_CONTROLPLANE: download
