version: "2"
linters:
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - forbidigo
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - nilnil
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (*os.File).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*archive/zip.ReadCloser).Close
        - golang.org/x/sys/unix.Close
        - os.Remove
        - os.RemoveAll
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^os\.Exit$
          msg: only main exits, so that nothing skips the shutdown
        - pattern: ^exec\.Command(Context)?$
          msg: children are started through package signals, which owns every wait
    gosec:
      excludes:
        - G101 # names of options, and the tests' dummies
        - G404 # no random number here is a secret
        # The launcher's job is to run the programs and open the files that its user names, and to share files between users.
        - G204
        - G301
        - G302
        - G304
        - G306
        - G702
        - G703
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - path: ^(test/|cmd/jnlp-launcher/main\.go)
        linters: [forbidigo]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
