version: 2
project_name: undercoat

builds:
- main: ./cmd/undercoat
  binary: undercoat
  env: [CGO_ENABLED=0]
  goos: [linux, darwin, windows]
  goarch: [amd64, arm64]
  flags: [-trimpath]
  ldflags:
  - -s -w -X github.com/undercoat-dev/undercoat/internal/cli.releaseVersion=v{{ .Version }}
  mod_timestamp: "{{ .CommitTimestamp }}"

archives:
- formats: [tar.gz]
  format_overrides:
  - {goos: windows, formats: [zip]}
  files: [LICENSE, README.md]

checksum:
  name_template: checksums.txt

release:
  draft: true
