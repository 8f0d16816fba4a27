# Annotates a pull request with any link that the cluster would refuse. It needs no cluster and no secret.
name: links
on: pull_request
permissions:
  contents: read
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
    - uses: actions/setup-go@v5
      with:
        go-version: stable
        cache: false
    # Replace latest with the version that your cluster runs.
    - run: go install github.com/shortlink-operator/shortlink/cmd/kubectl-shortlink@latest
    - run: kubectl-shortlink lint links -o github
