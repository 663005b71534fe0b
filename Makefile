VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
COMMIT ?= $(shell git rev-parse --short=12 HEAD 2>/dev/null || echo unknown)
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 0)
REGISTRY ?= localhost
DOCKER_BUILD ?= docker build
GUEST_KERNEL ?= .tools/vmlinuz

BUILD = CGO_ENABLED=0 GOOS=linux go build -trimpath -ldflags '-s -w -X main.version=$(VERSION) -X main.commit=$(COMMIT)'
# The race detector needs a C compiler.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# The tests build the binary themselves, which Go's test cache cannot see.
TEST = go test -count=1 -timeout=60m $(TESTFLAGS)
TAGS = conformance,compat,e2e,cgroup2
IMAGE = $(DOCKER_BUILD) --build-arg VERSION=$(VERSION) --build-arg COMMIT=$(COMMIT)

override AGENT_JAR := $(abspath $(AGENT_JAR))
override BINARY := $(abspath $(BINARY))
override NODE_IMAGE := $(abspath $(NODE_IMAGE))
export AGENT_JAR BINARY NODE_IMAGE
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: help build demo unit test lint fuzz faults conformance compat e2e e2e-image cgroup2 bench bench-kind bench-pod images dist clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile

build: ## build bin/jnlp-launcher
	$(BUILD) -o bin/jnlp-launcher ./cmd/jnlp-launcher

demo: ## show the main job against stand-ins, or with the real agent in AGENT_JAR
	@go run ./test/demo

unit: ## the packages' own tests, in seconds
	go test $(TESTFLAGS) ./cmd/... ./internal/... ./launcher/... ./preflight/... ./signals/...

test: ## unit and black-box tests, with the race detector
	$(TEST) $(RACE) -parallel 4 ./...

lint: ## go vet, golangci-lint, shellcheck and actionlint
	go vet -tags $(TAGS) ./...
	GOLANGCI_LINT_CACHE=$(CURDIR)/.tools/lint-cache golangci-lint run --build-tags $(TAGS)
	shellcheck .ci/run images/*hooks/*.sh test/e2e/*.sh test/nodes/* test/cgroup2/*.sh
	actionlint .github/workflows/*.yml

fuzz: ## fuzz each parser for FUZZTIME (10s)
	@for file in $$(grep -rl '^func Fuzz' internal); do \
		for name in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
			go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(FUZZTIME),10s) ./$$(dirname $$file) || exit; \
		done; \
	done

faults: ## the simulation, faults, fleet and soak at full size
	$(TEST) -v ./test/simulation -histories 20000 -mutants
	FULL=1 $(TEST) -v -parallel 1 ./test/faults

conformance: ## the real agent in AGENT_JAR against remoting's real server side
ifeq ($(AGENT_JAR),)
	@echo 'conformance: skipped, because AGENT_JAR names no agent.jar'
else
	$(TEST) -p 1 -parallel 4 -tags conformance ./test/conformance ./test/proxies
endif

compat: ## the earlier releases, built from git history, next to this build
	$(TEST) -parallel 4 -tags compat ./test/compat

e2e: ## a real kubelet and dockerd (as root), or the cluster in E2E_KUBECONFIG
	$(TEST) -v -parallel 4 -tags e2e ./test/e2e

e2e-image: ## write bin/e2e-image.tar, for the cluster in E2E_KUBECONFIG
	mkdir -p bin
	E2E_ARCHIVE=$(CURDIR)/bin/e2e-image.tar $(TEST) -tags e2e ./test/e2e

.tools/vmlinuz:
	test/cgroup2/kernel.sh $@

cgroup2: $(GUEST_KERNEL) ## cgroup nesting on cgroup v2, in a qemu guest
	GUEST_KERNEL=$(abspath $(GUEST_KERNEL)) $(TEST) -v -tags cgroup2 ./test/cgroup2

bench: ## each figure beside its baseline; more of them with AGENT_JAR
	@go run ./test/bench $(BENCHFLAGS)

bench-kind: ## cluster removal beside kind delete clusters --all (as root); with real nodes from NODE_IMAGE
	$(TEST) -tags e2e -run '^$$' -bench Removal -benchtime 3x ./test/e2e

bench-pod: ## what injection and LAUNCHER_WAIT_FOR add to a pod's start (as root)
	$(TEST) -tags e2e -run '^$$' -bench 'Injection|WaitFor' -benchtime 7x ./test/e2e

images: ## build the three images, as REGISTRY/jnlp-launcher-*:VERSION
	$(IMAGE) -t $(REGISTRY)/jnlp-launcher-agent:$(VERSION) .
	$(IMAGE) -t $(REGISTRY)/jnlp-launcher-injector:$(VERSION) -f images/injector/Dockerfile .
	$(IMAGE) -t $(REGISTRY)/jnlp-launcher-dind:$(VERSION) -f images/dind/Dockerfile .

dist: ## reproducible archives for amd64 and arm64, with checksums, in dist/
	rm -rf dist
	for arch in amd64 arm64; do \
		name=jnlp-launcher_$(VERSION)_linux_$$arch && \
		GOARCH=$$arch $(BUILD) -o dist/$$name/jnlp-launcher ./cmd/jnlp-launcher && \
		cp -R README.md CONTRIBUTING.md docs deploy examples images dist/$$name && \
		tar -C dist --sort=name --mtime=@$(SOURCE_DATE_EPOCH) --owner=0 --group=0 --numeric-owner \
			--mode=u=rwX,go=rX --format=ustar -cf dist/$$name.tar $$name && \
		gzip -n dist/$$name.tar && rm -r dist/$$name || exit; \
	done
	cd dist && sha256sum *.tar.gz > SHA256SUMS

clean: ## remove what was built
	rm -rf bin dist
