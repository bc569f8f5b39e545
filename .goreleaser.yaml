# `make dist` runs this through hack/release.sh, which sets the variables.
version: 2
project_name: undercoat

# The script moves the release's files from here to dist/, which then holds nothing else.
dist: bin/goreleaser

snapshot:
  version_template: "{{ .Env.UNDERCOAT_VERSION }}"

builds:
- main: ./cmd/undercoat
  binary: undercoat
  env: [CGO_ENABLED=0]
  goos: [linux, darwin, windows]
  goarch: [amd64, arm64]
  flags: [-trimpath]
  ldflags:
  - -s -w -X github.com/undercoat-dev/undercoat/internal/cli.releaseVersion=v{{ .Version }}
  # GoReleaser's own CommitTimestamp is missing in a clone that has no remote.
  mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"

archives:
- formats: [tar.gz]
  format_overrides:
  - {goos: windows, formats: [zip]}
  files: [LICENSE, README.md]

# By default syft looks for a newer syft, and GoReleaser has it look packages up online.
sboms:
- artifacts: archive
  args: [$artifact, --output, spdx-json=$document]
  env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt
  extra_files:
  - glob: dist/install.yaml
  - glob: dist/undercoat-*.tgz

krews:
- name: undercoat
  url_template: "{{ .Env.RELEASE_URL }}/{{ .ArtifactName }}"
  homepage: https://github.com/undercoat-dev/undercoat
  short_description: Render, test and explain Undercoat templates
  description: |
    Undercoat is an admission webhook that merges templates underneath Pods and
    other objects. This plugin previews and tests templates, explains where an
    object's fields came from, and checks an installation.
  skip_upload: true

release:
  disable: true
