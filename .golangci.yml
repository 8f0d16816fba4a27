version: "2"

run:
  allow-serial-runners: true
  build-tags: [long, e2e]

linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - durationcheck
  - errname
  - errorlint
  - exhaustive
  - ginkgolinter
  - gocritic
  - gocyclo
  - intrange
  - loggercheck
  - misspell
  - modernize
  - nilerr
  - nolintlint
  - predeclared
  - revive
  - thelper
  - unconvert
  - unparam
  - usestdlibvars
  - usetesting
  - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    ginkgolinter:
      forbid-focus-container: true
    gocyclo:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
      - name: dot-imports
        arguments:
        - allowedPackages: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/shortlink-operator/shortlink]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
