.PHONY: build cross test test-agents test-console test-dashboards test-sdks test-sign-in quick lint lint-go lint-scripts lint-python faults bench test-binary test-clickhouse test-programs linters

# What the tests and linters need is fetched into here, unless it is on PATH already.
cache := $(or $(WHOASKED_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/whoasked)
export PATH := $(PATH):$(cache)/test-programs/bin:$(cache)/linters/bin

# The compiler and linker spend much of their time collecting garbage. The tests keep the default.
go := GOGC=400 go
# No result is cached, since Go cannot know what a program that a test starts was built from. Vetting is left to lint.
# By default the race detector delays every exit by a second.
go_test := $(go) test -count=1 -vet=off -exec 'env -u GOGC GORACE=atexit_sleep_ms=0'

build:
	$(go) build -o whoasked ./cmd/whoasked

test: test-binary test-clickhouse test-programs dashboards/node_modules client/typescript/node_modules internal/servicetest/providertest/node_modules \
		internal/adapters/testdata/makers/node_modules
	$(go_test) -race -timeout 30m ./...
	cd bench && $(go_test) ./...
	cd dashboards && npm test

# The tests against other projects' packages from npm. They need Node 22 or newer.
test-sdks: internal/adapters/testdata/sdks/node_modules client/typescript/node_modules
	cd client/typescript && npx tsc && npx tsc --noEmit --strict --skipLibCheck --module nodenext --target es2022 ../../internal/adapters/testdata/sdks/types.mts
	go test -count=1 -tags sdks -timeout 30m -run SDKs ./internal/adapters

# The tests of signing in, with the part in Chromium.
test-sign-in: test-programs internal/servicetest/providertest/node_modules
	go test -count=1 -tags browser -run SignIn ./e2e

# Draws the dashboards with Grafana's own libraries. SCREENSHOTS=FOLDER keeps the pictures.
test-dashboards: test-clickhouse test-programs dashboards/node_modules dashboards/browser/node_modules
	cd dashboards/browser && npm run check
	go test -count=1 -tags browser -timeout 30m -run Browser ./dashboards/cmd/gpx_whoasked -screenshots "$(abspath $(SCREENSHOTS))"

agents := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 @github/copilot@1.0.102 opencode-ai@1.19.5 \
	@opencode/cli@2.2.5

litellm := python=3.12 litellm=1.82.6 pyjwt apscheduler backoff boto3 cryptography fastapi orjson pynacl python-multipart pyyaml rich \
	redis-py uvicorn uvloop websockets email-validator

test-agents: test-clickhouse internal/adapters/testdata/makers/node_modules
	test -d "$(cache)/litellm" || micromamba create -q -y -p "$(cache)/litellm" -c conda-forge $(litellm)
	npm install --prefix "$(cache)/agents" --no-audit --no-fund --save-exact $(agents)
	go test -count=1 -tags agents -timeout 30m -exec "$(CURDIR)/scripts/loopback-only" -run Agents ./internal/adapters \
		-agents "$(cache)/agents" -litellm "$(cache)/litellm"

# Every scenario of the console, in Firefox too, and on a company's servers with hundreds of calls.
test-console: test-clickhouse test-programs
	test -d "$(cache)/firefox" || micromamba create -q -y -p "$(cache)/firefox" -c conda-forge firefox geckodriver gtk3
	PATH="$(cache)/firefox/bin/FirefoxApp:$$PATH:$(cache)/firefox/bin" FIREFOX_LIBRARIES="$(cache)/firefox/lib" \
		go test -count=1 -tags browsers -timeout 30m ./internal/api/console -further

# Nothing that is built here is run, so nothing is optimised.
unoptimised := -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o /dev/null

cross:
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 $(go) build $(unoptimised) ./cmd/whoasked
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(go) build $(unoptimised) ./cmd/whoasked

# The packages whose tests start no server.
quick:
	go test -vet=off $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.TestImports}} {{.XTestImports}}{{end}}' ./... \
		| grep -v -e /servicetest -e /embedded | cut -d' ' -f1)

lint: lint-go lint-scripts lint-python

# With -race, the linters find the packages that the tests have compiled.
lint-go: linters
	$(go) vet -race ./...
	GOFLAGS="$$GOFLAGS -race" golangci-lint run
	cd bench && golangci-lint run

lint-scripts: dashboards/node_modules internal/api/console/node_modules client/typescript/node_modules
	cd dashboards && npm run lint
	cd internal/api/console && npm run check
	cd client/typescript && npm run check

lint-python: linters
	cd client/python && ruff check && ruff format --check && mypy

# The long form of the fault tests.
faults:
	go test -tags faults ./e2e -run Fault -v -timeout 1h -kills 100

bench:
	cd bench && go test -run - -bench . -benchtime 1x -timeout 2h

# The tests find this build up to date.
test-binary:
	$(go) build -race -buildvcs=false -ldflags=-w -o build/race/whoasked ./cmd/whoasked

# These tests download ClickHouse (178 MB), so that no other waits for it. The race detector would slow the unpacking.
test-clickhouse:
	$(go_test) -timeout 1h ./internal/embedded/clickhouse

test-programs:
	scripts/fetch-programs "$(cache)/test-programs"

linters:
	@command -v golangci-lint >/dev/null && command -v ruff >/dev/null && command -v mypy >/dev/null \
		|| micromamba create -q -y -p "$(cache)/linters" -c conda-forge 'golangci-lint>=2' ruff mypy \
		|| { echo 'Put golangci-lint 2, ruff and mypy on PATH, or micromamba, which fetches them.' >&2; exit 1; }

%/node_modules: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund
	touch $@
