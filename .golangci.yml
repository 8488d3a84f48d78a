version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - godox
    - gosec
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors
        - G115 # flags every integer conversion, bounded or not
        - G304 # flags every file opened by a variable's name
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        # Comments give reasons; a name that explains itself needs none.
        - name: exported
          disabled: true
  exclusions:
    warn-unused: false
    rules:
      # Nothing can be done about a failed print, or a failed close after reading.
      - linters: [errcheck]
        text: 'Error return value of `(.*\.Close|fmt\.Fprint(f|ln)?)` is not checked'
      # The codes are named for what they report.
      - linters: [gosec]
        path: errs/codes\.go$
        text: 'G101:'
      # The gateway dials and redirects only to what the server has told it.
      - linters: [gosec]
        path: ^modules/gateway/
        text: 'G(704|710):'
      # Tests start programs, listen in namespaces of their own, share files with containers, use made-up secrets and seed their samples.
      - linters: [gosec]
        path: (^test/|_test\.go$)
        text: 'G(101|102|107|111|112|114|122|124|204|301|302|306|404|70\d):'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [shc/]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
