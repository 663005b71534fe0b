# A docker build without these arguments may pass them empty.
override VERSION := $(or $(VERSION),$(shell git describe --tags --always --dirty 2>/dev/null),dev)
override COMMIT := $(or $(COMMIT),$(shell git rev-parse --short=12 HEAD 2>/dev/null),unknown)
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 0)
REGISTRY ?= localhost
DOCKER_BUILD ?= docker build
IMAGES ?= injector webhook agent dind
PLATFORMS ?= linux/amd64,linux/arm64
ATTESTATIONS ?= --sbom=true --provenance=mode=max
GUEST_KERNEL ?= .tools/vmlinuz

BUILD = CGO_ENABLED=0 GOOS=linux go build
BUILDFLAGS = -trimpath -buildvcs=false -ldflags '-s -w -X main.version=$(VERSION) -X main.commit=$(COMMIT)'
# The race detector needs a C compiler.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# The tests build the binary themselves, which Go's test cache cannot see.
TEST = go test -count=1 -timeout=60m $(TESTFLAGS)
TAGS = conformance,compat,e2e,jenkins,cgroup2
LINT = GOLANGCI_LINT_CACHE=$(CURDIR)/.tools/lint-cache golangci-lint run
# Helm takes only a semantic version, so any other becomes a pre-release.
CHART_VERSION = $(or $(shell echo '$(VERSION)' | sed -En 's/^v?([0-9]+\.[0-9]+\.[0-9]+(-.+)?)$$/\1/p'),0.0.0-g$(VERSION))

override AGENT_JAR := $(abspath $(AGENT_JAR))
override BINARY := $(abspath $(BINARY))
override NODE_IMAGE := $(abspath $(NODE_IMAGE))
override JENKINS_WAR := $(abspath $(JENKINS_WAR))
override JENKINS_PLUGINS := $(abspath $(JENKINS_PLUGINS))
export AGENT_JAR BINARY NODE_IMAGE JENKINS_WAR JENKINS_PLUGINS
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: help build webhook demo unit policy test lint vulncheck fuzz faults conformance compat e2e e2e-image jenkins cgroup2
.PHONY: bench bench-jenkins bench-kind bench-pod bench-webhook images dist chart release publish clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-14s %s\n", $$1, $$2 }' Makefile

build: ## build bin/jnlp-launcher
	$(BUILD) $(BUILDFLAGS) -o bin/jnlp-launcher ./cmd/jnlp-launcher

webhook: ## build bin/jnlp-webhook
	$(BUILD) -C webhook $(BUILDFLAGS) -o ../bin/jnlp-webhook .

demo: ## show the main job against stand-ins, or with the real agent in AGENT_JAR
	@go run ./test/demo

unit: ## the packages' own tests, in seconds
	go test $(TESTFLAGS) ./cmd/... ./internal/... ./launcher/... ./preflight/... ./signals/...

policy: ## the chart's policy against the golden pods; needs helm, and no cluster
	go test -C webhook -count=1 ./policy $(TESTFLAGS)

test: ## unit and black-box tests of both modules, with the race detector
	$(TEST) $(RACE) -parallel 4 ./...
	cd webhook && $(TEST) $(RACE) ./...

lint: ## go vet, golangci-lint, shellcheck and actionlint
	go vet -tags $(TAGS) ./...
	go vet -C webhook ./...
	$(LINT) --build-tags $(TAGS)
	cd webhook && $(LINT)
	shellcheck .ci/run images/*hooks/*.sh test/*/*.sh test/blackbox/testdata/*.sh test/nodes/*
	actionlint .github/workflows/*.yml

vulncheck: ## look for known vulnerabilities in both modules; needs govulncheck and its database
	govulncheck ./...
	govulncheck -C webhook ./...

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

compat: ## the last release, built from git history, next to this build
	$(TEST) -parallel 4 -tags compat ./test/compat

e2e: ## a real kubelet and dockerd (as root), or the cluster in E2E_KUBECONFIG
	$(TEST) -v -parallel 4 -tags e2e ./test/e2e

e2e-image: ## write bin/e2e-image.tar, for the cluster in E2E_KUBECONFIG
	mkdir -p bin
	E2E_ARCHIVE=$(CURDIR)/bin/e2e-image.tar $(TEST) -tags e2e ./test/e2e

jenkins: ## real builds on the Jenkins in JENKINS_WAR and JENKINS_PLUGINS; LIMITS=default does not shorten the limits
ifeq ($(and $(JENKINS_WAR),$(JENKINS_PLUGINS)),)
	@echo 'jenkins: skipped, because it needs JENKINS_WAR, a jenkins.war, and JENKINS_PLUGINS, a folder of plugins'
else
	mkdir -p bin/jenkins
	go test -count=1 -timeout=4h -v -parallel 8 -artifacts -outputdir $(CURDIR)/bin/jenkins \
		$(if $(filter default,$(LIMITS)),,-short) $(TESTFLAGS) -tags jenkins ./test/jenkins
endif

.tools/vmlinuz:
	test/cgroup2/kernel.sh $@

cgroup2: $(GUEST_KERNEL) ## nesting, dead daemons' cgroups and the report on cgroup v2, in a qemu guest
	GUEST_KERNEL=$(abspath $(GUEST_KERNEL)) $(TEST) -v -tags cgroup2 ./test/cgroup2

bench: ## each figure beside its baseline; more of them with AGENT_JAR
	@go run ./test/bench $(BENCHFLAGS)

bench-jenkins: ## from a pod's creation to its first finished step, on the Jenkins that make jenkins takes (as root)
ifeq ($(and $(JENKINS_WAR),$(JENKINS_PLUGINS)),)
	@echo 'bench-jenkins: skipped, because it needs JENKINS_WAR, a jenkins.war, and JENKINS_PLUGINS, a folder of plugins'
else
	go test -count=1 -timeout=4h -tags jenkins -run '^$$' -bench . -benchtime 1x ./test/jenkins $(BENCHFLAGS)
endif

bench-kind: ## cluster removal beside kind delete clusters --all (as root); with real nodes from NODE_IMAGE
	$(TEST) -tags e2e -run '^$$' -bench Removal -benchtime 3x ./test/e2e

bench-pod: ## what injection and LAUNCHER_WAIT_FOR add to a pod's start (as root)
	$(TEST) -tags e2e -run '^$$' -bench 'Injection|WaitFor' -benchtime 7x ./test/e2e

bench-webhook: ## what the webhook adds to a pod's creation, and its memory (as root)
	$(TEST) -tags e2e -run '^$$' -bench Webhook -benchtime 1500x ./test/e2e

images: ## build the IMAGES, as REGISTRY/jnlp-launcher-*:VERSION
	for name in $(IMAGES); do \
		file=images/$$name/Dockerfile; \
		[ $$name != agent ] || file=Dockerfile; \
		$(DOCKER_BUILD) --build-arg VERSION=$(VERSION) --build-arg COMMIT=$(COMMIT) \
			-t $(REGISTRY)/jnlp-launcher-$$name:$(VERSION) -f $$file . || exit; \
	done

dist: ## reproducible archives for amd64 and arm64, with checksums, in dist/
	rm -rf dist
	for arch in amd64 arm64; do \
		name=jnlp-launcher_$(VERSION)_linux_$$arch && \
		GOARCH=$$arch $(BUILD) $(BUILDFLAGS) -o dist/$$name/jnlp-launcher ./cmd/jnlp-launcher && \
		cp -R README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md docs deploy examples images dist/$$name && \
		tar -C dist --sort=name --mtime=@$(SOURCE_DATE_EPOCH) --owner=0 --group=0 --numeric-owner \
			--mode=u=rwX,go=rX --format=ustar -cf dist/$$name.tar $$name && \
		gzip -n dist/$$name.tar && rm -r dist/$$name || exit; \
	done
	cd dist && sha256sum *.tar.gz > SHA256SUMS

chart: ## package the chart in dist/, with defaults that name the images in REGISTRY
	rm -rf dist/chart
	mkdir -p dist
	cp -R deploy/chart dist/chart
	sed -i -e 's|^  repository: ""|  repository: "$(REGISTRY)/jnlp-launcher-injector"|' \
		-e 's|^  tag: ""|  tag: "$(VERSION)"|' dist/chart/values.yaml
	helm package dist/chart --destination dist --version $(CHART_VERSION) --app-version $(VERSION)
	rm -r dist/chart

release: dist ## the archives, their SBOMs and the chart, with checksums, in dist/; needs syft and helm
	$(MAKE) chart
	for archive in dist/*.tar.gz; do \
		syft scan --quiet file:$$archive --output spdx-json=$${archive%.tar.gz}.spdx.json || exit; \
	done
	cd dist && sha256sum *.tar.gz *.spdx.json *.tgz > SHA256SUMS

publish: release ## make the release, and push the IMAGES and the chart to REGISTRY; needs docker buildx
	$(MAKE) images DOCKER_BUILD='docker buildx build --push --platform $(PLATFORMS) $(ATTESTATIONS) $(BUILDX_FLAGS)'
	helm push dist/jnlp-launcher-$(CHART_VERSION).tgz oci://$(REGISTRY)/charts $(HELM_PUSH_FLAGS)

clean: ## remove what was built
	rm -rf bin dist
