name: Vulnerabilities

on:
  push:
    branches: [main]
  pull_request:
  # An advisory can appear while the code stays the same.
  schedule:
  - cron: "17 5 * * 1"
  workflow_call:

permissions:
  contents: read

jobs:
  govulncheck:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
    - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      with:
        persist-credentials: false
    - uses: ./.github/actions/setup
    - run: go run golang.org/x/vuln/cmd/govulncheck@v1.6.0 ./...
