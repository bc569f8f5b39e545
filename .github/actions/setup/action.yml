name: Set up the tools
description: Install Go and micromamba. The make targets install every other program with micromamba.

inputs:
  cache:
    description: Whether to restore and save Go's module and build caches.
    default: "true"

runs:
  using: composite
  steps:
  # go.mod names the oldest Go that works. The newest patch release has the security fixes.
  - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
    with:
      go-version: "1.26"
      check-latest: true
      cache: ${{ inputs.cache }}
      cache-dependency-path: "**/go.sum"
  - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
    with:
      init-shell: none
      generate-run-shell: false
