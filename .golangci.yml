version: "2"

run:
  allow-parallel-runners: true
  build-tags: [node, publish]

linters:
  default: none
  enable: [errcheck, errorlint, govet, ineffassign, revive, staticcheck, unused]
  exclusions:
    rules:
      # These members of package templates expose internal types, so they are deprecated for other
      # programs. Undercoat's own commands and server are what they exist for.
      - linters: [staticcheck]
        path: ^(internal/cli|internal/controller|webhook|templates|test)/
        text: 'SA1019: \S*\b(Trees|Shape|Offered|Parsed) is deprecated'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
