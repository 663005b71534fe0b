version: "2"
linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gochecksumtype
    - gocritic
    - gosec
    - intrange
    - lll
    - misspell
    - nilerr
    - nilnil
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        # These packages decide. They import nothing that does I/O, so the simulation can run them as they are.
        pure:
          list-mode: strict
          files:
            - "**/internal/core/**"
            - "**/internal/cause/**"
            - "**/internal/text/**"
            - "**/internal/agent/agentlog/**"
            - "!$test"
          allow:
            - bytes$
            - cmp$
            - encoding/binary$
            - encoding/hex$
            - errors$
            - fmt$
            - hash/fnv$
            - maps$
            - math$
            - net/netip$
            - reflect$
            - slices$
            - strconv$
            - strings$
            - sync$
            - time$
            - unicode
            - golang.org/x/text/
            - github.com/jnlp-launcher/jnlp-launcher/internal/core/
            - github.com/jnlp-launcher/jnlp-launcher/internal/cause$
            - github.com/jnlp-launcher/jnlp-launcher/internal/text$
            - github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog$
        # The event loop owns all state, so its runner has none to share.
        runner:
          files: ["**/launcher/*.go", "!$test"]
          deny:
            - {pkg: sync/atomic, desc: send an event to the loop}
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
        - pattern: ^(time\.(Now|Since|Until|Sleep|After.*|New.*|Tick)|fmt\.Print.*)$
          msg: a machine gets the time with its event, and asks for an effect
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
      - path: ^(test/|webhook/|cmd/jnlp-launcher/main\.go)
        linters: [forbidigo]
      - path-except: ^internal/core/
        linters: [forbidigo]
        text: a machine gets the time
      - path: (^test/|_test\.go$)
        linters: [lll]
      # These two files take every event and every effect. A machine takes only some.
      - path-except: ^(internal/core/loop/loop|launcher/runner)\.go$
        linters: [gochecksumtype]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
