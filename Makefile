# Needs only Go and make. The race detector also needs a C compiler.

# The control plane is built with the same setting, so the two share a build cache.
export CGO_ENABLED := 0

PORT ?= 8000
DEMO_DIR ?= .demo
# Extra flags for `go test`, such as -v.
TESTFLAGS ?=

CODE_MODULES := . test
TOOL_MODULES := $(patsubst %/go.mod,%,$(wildcard hack/tools/*/go.mod))

# Go's test cache cannot see that the program under a black-box suite has changed.
BLACK_BOX := go test -C test -count=1 -timeout=30m

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^##@/ {printf "\n%s\n", substr($$0, 5)} /^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

##@ Run

.PHONY: demo
demo: controlplane ## Run everything on loopback, with no cluster (PORT=8000, DEMO_DIR=.demo)
	@echo "Building shortlink and the demo."
	@go build -o bin/ ./cmd/shortlink ./hack/demo
	@exec bin/demo --port "$(PORT)" --dir "$(DEMO_DIR)" --shortlink bin/shortlink

.PHONY: build
build: ## Build the programs into bin/
	go build -o bin/ ./cmd/...

##@ Test

.PHONY: test
test: controlplane build ## Run the unit tests, and the suites against a real API server
	go test $(TESTFLAGS) ./...
	SHORTLINK_BINARY="$(CURDIR)/bin/shortlink" $(BLACK_BOX) ./... $(TESTFLAGS)

.PHONY: test-race
test-race: controlplane ## Run the unit tests, and the specs labelled "race", under the race detector
	CGO_ENABLED=1 go test -race $(TESTFLAGS) $$(go list ./... | grep -v -e /api/ -e /hack/)
	CGO_ENABLED=1 go build -race -o bin/race/ ./cmd/shortlink
	SHORTLINK_BINARY="$(CURDIR)/bin/race/shortlink" $(BLACK_BOX) ./... -ginkgo.label-filter=race $(TESTFLAGS)

.PHONY: test-real-urls
test-real-urls: controlplane build ## Shorten and visit every URL of ../shared/data/real-urls.txt (minutes)
	SHORTLINK_BINARY="$(CURDIR)/bin/shortlink" $(BLACK_BOX) -tags=long ./operator -v -ginkgo.v -ginkgo.silence-skips -ginkgo.label-filter=real-urls

.PHONY: bench
bench: ## Run the Go benchmarks
	go test -run='^$$' -bench=. -benchmem ./...

##@ Check

.PHONY: lint
lint: ## Run golangci-lint on every module, tests included
	@set -e; linter="$$(go run ./hack/install golangci-lint)/golangci-lint"; \
	for module in $(CODE_MODULES); do echo "golangci-lint $$module"; (cd $$module && "$$linter" run ./...); done

.PHONY: vet
vet: ## Run go vet on every module
	@set -e; for module in $(CODE_MODULES); do echo "go vet $$module"; go vet -C $$module -tags=long ./...; done

.PHONY: verify
verify: ## Check that the generated files and every go.mod are current
	@hack/generate.sh --check
	@for module in $(CODE_MODULES) $(TOOL_MODULES); do \
		go mod tidy -C $$module -diff || { echo "$$module/go.mod is not tidy: run 'make tidy'" >&2; exit 1; }; \
	done

##@ Develop

.PHONY: generate
generate: ## Write the deep copies, CRDs and RBAC roles
	hack/generate.sh

.PHONY: tidy
tidy: ## Tidy every go.mod
	@set -e; for module in $(CODE_MODULES) $(TOOL_MODULES); do go mod tidy -C $$module; done

.PHONY: controlplane
controlplane: ## Build etcd, kube-apiserver and kubectl into the user's cache (KUBEBUILDER_ASSETS overrides)
	@go run ./hack/install controlplane >/dev/null

.PHONY: golangci-lint
golangci-lint: ## Build golangci-lint into the user's cache
	@go run ./hack/install golangci-lint >/dev/null
