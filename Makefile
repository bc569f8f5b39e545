# No target may reach a cluster that it did not start.
unexport KUBECONFIG KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT

CONTROLLER_GEN := go tool -modfile=hack/tools/go.mod controller-gen
CRDS := charts/undercoat/files/crds
FUZZTIME ?= 2m

# These count only on make's command line, since the environment may hold such common names for other reasons.
VERSION :=
REGISTRY :=
SOURCE :=
PLAIN_HTTP :=
HELM_FLAGS :=
export UNDERCOAT_VERSION := $(VERSION)

.PHONY: help build test e2e record golden compare bench soak fuzz image image-archive push version dist manifests publish deploy check-publish lint generate demo up down clean bin/cluster

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/undercoat
	go build -o bin/undercoat ./cmd/undercoat

# Go's test cache cannot see that a test runs the binary, hence -count=1.
test: build ## Run every test, those on a real API server included
	go test -count=1 -timeout 20m $(TESTFLAGS) ./...

# The suite has a time limit of its own, after which it still cleans up.
e2e: ## Test the chart and the image on the real nodes of the cluster in the file E2E_KUBECONFIG
	go test -count=1 -timeout 0 -tags node -v $(TESTFLAGS) ./test/node

record: build ## Record the reviews of test/replay anew on a real API server, then their answers
	go test -count=1 ./test/cases -run '^TestCluster$$' -record
	$(MAKE) golden

golden: ## Make the working tree's answers the golden ones of test/replay
	go test -count=1 ./test/replay -run GoldenAnswers -update

compare: build ## Compare answers and CPU with those of the binary OLD; COMPARE takes flags
	go build -o bin/compare ./hack/compare
	bin/compare $(COMPARE) $(OLD) bin/undercoat

bench: build ## Measure speed and memory beside the baselines; BENCH takes flags and sections
	go build -o bin/bench ./hack/bench
	bin/bench $(BENCH)

soak: build ## Run the long tests of rotation, failover, edits and limits
	UNDERCOAT_SOAK=1 go test -count=1 -timeout 2h -v ./test/soak
	go build -race -o bin/undercoat-race ./cmd/undercoat
	UNDERCOAT_SOAK=1 UNDERCOAT_BINARY="$(CURDIR)/bin/undercoat-race" go test -count=1 -timeout 1h -v -run Revision ./test/soak

fuzz: ## Run each fuzz target for FUZZTIME (2m)
	hack/fuzz.sh $(FUZZTIME)

image: ## Build IMAGE for amd64 and arm64 with Docker, Podman or buildah
	hack/image.sh build

image-archive: ## Build IMAGE for one architecture and save it in the file ARCHIVE, for a node to import
	hack/image.sh save

push: image ## Build IMAGE and push it to its registry
	hack/image.sh push

version: ## Print the version
	@hack/version.sh

dist: bin/cluster ## Build the release's files in dist/, and publish nothing
	hack/release.sh dist

manifests: bin/cluster ## Build only the packaged chart and install.yaml in dist/
	hack/release.sh manifests dist

publish: bin/cluster ## Push the image and the chart to REGISTRY
	hack/release.sh publish

deploy: bin/cluster ## Publish to REGISTRY, then install or upgrade in the cluster of the file DEPLOY_KUBECONFIG
	hack/release.sh deploy

check-publish: bin/cluster ## Publish to a registry on loopback, and install from it on a local API server
	go test -count=1 -timeout 30m -tags publish -v ./test/release -run Publish

lint: bin/cluster ## Run go vet, golangci-lint and actionlint, and check generated files and the public API
	actionlint=$$(bin/cluster actionlint) && "$$actionlint"
	hack/check-generated.sh
	released=$$(bin/cluster released) && hack/check-api.sh "$$released"
	go vet -tags node,publish ./...
	linter=$$(bin/cluster linter) && "$$linter" run ./...

generate: ## Regenerate deep-copy methods, CRDs and schemas
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=$(CRDS)
	go generate ./...

demo: build bin/cluster ## Show a Pod and a Sandbox getting their template on a real API server
	@bin/cluster demo

up: build bin/cluster ## Start a local cluster with Undercoat in it, or update the running one
	@bin/cluster up

down: bin/cluster ## Stop the local cluster and delete its data
	@bin/cluster down

clean: down ## Stop the local cluster and delete what was built
	rm -rf bin dist

bin/cluster:
	@go build -o $@ ./hack/cluster
