# One setting for every Go command, so that they share a build cache and shc is static.
export CGO_ENABLED := 0

LINT_VERSION := v2.16.0
GOLANGCI_LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint
COMPOSE_VERSION := 5.5.1
OWN_COMPOSE := .tools/compose-$(COMPOSE_VERSION)/bin/docker-compose
COMPOSE ?= $(OWN_COMPOSE)
TRAEFIK_VERSION := 3.7.1
OWN_TRAEFIK := .tools/traefik-$(TRAEFIK_VERSION)/bin/traefik
TRAEFIK ?= $(OWN_TRAEFIK)
VAULT_VERSION := 2.0.1
VAULT := .tools/vault-$(VAULT_VERSION)/bin/vault
MINIO_VERSION := 2025.01.20.14.49.07
MINIO := .tools/minio-$(MINIO_VERSION)/bin/minio
TEST_TIMEOUT := 30m
FUZZ ?= Fuzz
FUZZ_TIME ?= 10m

PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

MAKEFLAGS += --no-print-directory
.PHONY: build dist demo demo-stop test test-all test-race chaos fuzz lint docs bench packages compile tidy-check go-test e2e-first e2e-rest cluster race-tests test-tools

build:
	go build -o bin/shc ./cmd/shc

dist:
	@scripts/dist.sh dist $(PLATFORMS)

demo: build
	@scripts/demo.sh

demo-stop:
	@scripts/demo-stop.sh

# Downloads overlap the compiler, and the linters take the processor time that the tests leave.
# GOGC halves the cost of starting the engine's helpers, and speeds up the compiler.
test:
	@GOGC=400 scripts/keep-sudo.sh $(MAKE) --jobs=7 --keep-going tidy-check go-test cluster e2e-first e2e-rest lint
	@echo "All checks passed."

test-all:
	@SHC_TEST_ALL=1 $(MAKE) test TEST_TIMEOUT=3h

test-race:
	@SHC_TEST_RACE=1 SHC_TEST_ALL=1 GOGC=400 scripts/keep-sudo.sh $(MAKE) --keep-going race-tests TEST_TIMEOUT=3h

SEED ?= 1
OPERATIONS ?= 500
DATABASE ?= sqlite

chaos: packages compile
	GOGC=400 scripts/keep-sudo.sh go test -vet=off -count=1 -timeout 0 -v ./test/chaos -run TestChaos -seed $(SEED) -operations $(OPERATIONS) -database $(DATABASE)

fuzz:
	@scripts/fuzz.sh '$(FUZZ_TIME)' '$(FUZZ)'

lint: compile $(GOLANGCI_LINT)
	nice go vet ./...
	nice $(GOLANGCI_LINT) run ./...

docs:
	go test ./test/structure -count=1 -run IsCurrent -update

bench: packages $(filter $(OWN_COMPOSE) $(OWN_TRAEFIK),$(COMPOSE) $(TRAEFIK))
	@scripts/keep-sudo.sh go run ./test/bench -compose '$(COMPOSE)' -compose-version $(COMPOSE_VERSION) \
		-traefik '$(TRAEFIK)' -traefik-version $(TRAEFIK_VERSION) $(BENCH_FLAGS)

packages:
	@scripts/install-test-packages.sh

# The command of test/world/programs.go, which then finds its programs current.
compile:
	go build -ldflags=-s -o bin/test/ ./cmd/shc ./test/cmd/...

tidy-check:
	go mod tidy -diff

test-tools: packages compile $(VAULT) $(MINIO) $(filter $(OWN_COMPOSE) $(OWN_TRAEFIK),$(COMPOSE) $(TRAEFIK))

# lint runs all of go vet, and the part that go test runs would analyse every dependency a second time.
GO_TEST = SHC_TEST_MINIO='$(abspath $(MINIO))' SHC_TEST_VAULT='$(abspath $(VAULT))' SHC_TEST_TRAEFIK='$(abspath $(TRAEFIK))' SHC_TEST_COMPOSE='$(abspath $(COMPOSE))' \
	go test -vet=off -count=1 -timeout $(TEST_TIMEOUT)

# Packages start in the order given, three at a time, and one named twice runs once.
LONGEST := ./test/faults/sqlite ./test/faults/postgres ./test/catalogue ./test/console ./test/deploy

go-test: test-tools
	$(GO_TEST) -p 3 $(LONGEST) $$(go list ./test/... ./... | grep -Ev '/test/(e2e|cluster)$$')

race-tests: test-tools
	$(GO_TEST) -p 1 ./test/e2e ./test/chaos

cluster: test-tools
	$(GO_TEST) ./test/cluster

# A package's tests run one at a time and mostly wait, so the longest is shared between two engines.
E2E_FIRST := ^Test[A-G]

e2e-first: test-tools
	$(GO_TEST) ./test/e2e -run '$(E2E_FIRST)'

e2e-rest: test-tools
	$(GO_TEST) ./test/e2e -skip '$(E2E_FIRST)'

$(GOLANGCI_LINT):
	GOBIN='$(abspath $(@D))' nice go install -ldflags=-s github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(OWN_COMPOSE):
	@scripts/install-compose.sh $(COMPOSE_VERSION) '$(abspath $(@D)/..)'

$(OWN_TRAEFIK):
	@scripts/install-traefik.sh $(TRAEFIK_VERSION) '$(abspath $(@D)/..)'

$(VAULT):
	@scripts/install-program.sh vault vault=$(VAULT_VERSION) '$(abspath $(@D)/..)'

$(MINIO):
	@scripts/install-program.sh minio minio-server=$(MINIO_VERSION) '$(abspath $(@D)/..)'
