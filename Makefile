.PHONY: build test lint faults bench

build:
	go build -o whoasked ./cmd/whoasked

# Vetting is left to lint.
test: dashboards/node_modules
	go test -race -vet=off -timeout 15m ./...
	cd bench && go test -vet=off ./...
	cd dashboards && npm test

lint: dashboards/node_modules internal/api/console/node_modules
	go vet ./...
	golangci-lint run
	cd bench && golangci-lint run
	cd dashboards && npm run lint
	cd internal/api/console && npm run check
	cd client/python && ruff check && ruff format --check && mypy

# The long form of the fault tests.
faults:
	go test ./e2e -run Fault -v -timeout 1h -kills 100

bench:
	cd bench && go test -run - -bench . -benchtime 1x -timeout 2h

%/node_modules: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund
	touch $@
