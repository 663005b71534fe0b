# The README's test command, the linters and the check for known vulnerabilities.
name: test
on:
  pull_request:
  push:
    branches: [main]
  workflow_call:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x # go.mod names the oldest, which has known vulnerabilities
          check-latest: true
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - name: Install what the tests run, and allow their user namespaces
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends busybox-static jq prometheus qemu-user-static tini
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test

  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x # go.mod names the oldest, which has known vulnerabilities
          check-latest: true
      - run: |
          go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      - run: make lint

  vulncheck:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x # go.mod names the oldest, which has known vulnerabilities
          check-latest: true
      - run: go install golang.org/x/vuln/cmd/govulncheck@v1.5.0
      - run: make vulncheck
