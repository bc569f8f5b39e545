name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
    - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      with:
        persist-credentials: false
    - name: Check that the tag is the chart's version
      run: |
        version=$(hack/version.sh)
        if [ "$GITHUB_REF_NAME" != "v$version" ]; then
          echo "::error::The chart's version is $version. Tag v$version, or change charts/undercoat/Chart.yaml."
          exit 1
        fi

  test:
    needs: version
    uses: ./.github/workflows/test.yml

  e2e:
    needs: version
    uses: ./.github/workflows/e2e.yml

  govulncheck:
    needs: version
    uses: ./.github/workflows/govulncheck.yml

  publish:
    needs: [test, e2e, govulncheck]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # to create the release
      packages: write # to push the image and the chart
    steps:
    - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      with:
        fetch-depth: 0
        persist-credentials: false
    # A release is built from source alone, and never from a cache that another run wrote.
    - uses: ./.github/actions/setup
      with:
        cache: "false"
    # An image's name must be in lower case, and an owner's name need not be.
    - name: Choose the registry
      run: echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"
    - name: Build the release's files
      run: make dist REGISTRY="$REGISTRY" RELEASE_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
    # Helm reads Docker's credentials too.
    - name: Log in to the registry
      env:
        GH_TOKEN: ${{ github.token }}
      run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
    - name: Push the image and the chart
      run: make publish REGISTRY="$REGISTRY"
    # This comes last, so that no release names an image that is missing.
    - name: Create the release
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        flags=(--verify-tag --generate-notes)
        if [[ $GITHUB_REF_NAME == *-* ]]; then
          flags+=(--prerelease)
        fi
        gh release create "$GITHUB_REF_NAME" "${flags[@]}" dist/*
