# For a tag such as v1.2.3: runs the checks, pushes the image, and publishes the files of `make dist`
# as a GitHub release. A tag with a suffix, such as v1.2.3-rc.1, becomes a pre-release.
name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]
permissions:
  contents: read
jobs:
  checks:
    uses: ./.github/workflows/checks.yaml
  publish:
    needs: checks
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ github.ref_name }}
      RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
    steps:
    - uses: actions/checkout@v6
      with:
        fetch-depth: 0
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        check-latest: true
        cache: false
    - uses: azure/setup-helm@v5
      with:
        version: v4.2.0
    - name: Name the image, which must be in lower case
      run: echo "IMG=ghcr.io/${GITHUB_REPOSITORY,,}:$VERSION" >>"$GITHUB_ENV"
    # The files are built first, so that a failed build publishes nothing.
    - run: make dist
    - uses: docker/login-action@v4
      with:
        registry: ghcr.io
        username: ${{ github.actor }}
        password: ${{ github.token }}
    - run: make image-push ARCH="amd64 arm64"
    - name: Publish the release
      run: gh release create "$VERSION" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
      env:
        GH_TOKEN: ${{ github.token }}
        PRERELEASE: ${{ contains(github.ref_name, '-') }}
