name: End to end

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: e2e-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  kind:
    name: Kubernetes ${{ matrix.kubernetes }}
    runs-on: ubuntu-24.04
    timeout-minutes: 80 # The suite stops itself after an hour, and then prints the logs.
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ["1.35", "1.36", "1.37", "1.38"]
    steps:
    - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      with:
        # The suite upgrades from the last release, which it takes from the history.
        fetch-depth: 0
        persist-credentials: false
    - uses: ./.github/actions/setup
    - name: Install kind
      run: go install sigs.k8s.io/kind@v0.33.0
    # kind publishes node images only for the versions that were current at its own release.
    # Building one from Kubernetes' released binaries works for any version, and compiles nothing.
    - name: Build a node image of the newest patch release
      env:
        MINOR: ${{ matrix.kubernetes }}
      run: |
        version=$(curl --fail --silent --show-error --location --retry 3 "https://dl.k8s.io/release/stable-$MINOR.txt")
        kind build node-image --type release --image undercoat-node:e2e "$version"
    - name: Start the cluster
      run: kind create cluster --name undercoat --image undercoat-node:e2e --kubeconfig "$RUNNER_TEMP/kubeconfig" --wait 5m
    - run: make e2e E2E_KUBECONFIG="$RUNNER_TEMP/kubeconfig"
