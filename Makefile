DENO_VERSION := 2.9.6
PREFIX ?= $(HOME)/.local
# Narrow a run with, for example: make test TESTS=tests/core, or make bench BENCH=startup
TESTS ?= tests
BENCH ?=
# A permission set in deno.json: full, or read-only
PERMISSIONS ?= full
# For build and package: linux-arm64 or linux-x64-musl, in place of this machine's platform
TARGET =

# The pinned Deno: the one on PATH if it is that version, or else Deno's own npm package.
ifeq ($(word 2,$(shell deno --version 2>/dev/null)),$(DENO_VERSION))
DENO := $(shell command -v deno)
else
PLATFORM := $(if $(filter Darwin,$(shell uname -s)),darwin-ARCH,linux-ARCH-glibc)
DENO_PACKAGE := @deno/$(subst ARCH,$(if $(filter arm64 aarch64,$(shell uname -m)),arm64,x64),$(PLATFORM))
DENO := .deno/$(DENO_VERSION)/node_modules/$(DENO_PACKAGE)/deno
$(DENO):
	@command -v npm >/dev/null || { echo "Install npm, or Deno $(DENO_VERSION), and try again." >&2; exit 1; }
	npm install --prefix .deno/$(DENO_VERSION) --no-save --no-audit --no-fund --ignore-scripts $(DENO_PACKAGE)@$(DENO_VERSION)
export PATH := $(abspath $(dir $(DENO))):$(PATH)
endif
export DENO_NO_UPDATE_CHECK := 1

.PHONY: ci-test clients docs bare-debian bare-busybox bare-arm64 package soak build setup test lint format install demo bench clean
.DEFAULT_GOAL := build

setup: $(DENO)
	@$(DENO) install --quiet --frozen

build: setup
	@HANZO_TARGET=$(TARGET) HANZO_PERMISSIONS=$(PERMISSIONS) $(DENO) run -A cli/build/main.ts

test: build
	$(DENO) test -A --no-check --parallel $(TESTS)

# The tasks of hanzo.yaml, run by hanzo from its source.
TASKS = HANZO_HOME=.build/home $(DENO) run -A --quiet cli/main.ts run

lint: setup
	@$(TASKS) lint --keep-going

ci-test: setup
	@$(TASKS) test -- $(TESTS)

format: setup
	$(DENO) fmt --quiet

docs: setup
	$(DENO) run -A cli/build/docs.ts

# zsh and sh leave the ~ in PREFIX=~/tools as it is.
install: BIN = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX)/bin)
install: build
	mkdir -p "$(BIN)"
	install -m 755 dist/hanzo "$(BIN)/hanzo"

demo: build
	@sh cli/build/demo.sh

bench: build
	@$(DENO) run -A tests/bench/main.ts $(BENCH)

soak: build
	@$(DENO) run -A tests/soak/main.ts

clients: export CLIENTS ?= claude-code codex gemini opencode
clients: export TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hanzo-ci
clients: build
	@bash -ec 'source .ci/needs/clients.sh; install_clients'
	CI=true $(DENO) test -A --no-check tests/clients

package: build
	@HANZO_TARGET=$(TARGET) $(DENO) run -A cli/build/package.ts

bare-debian: build
	@tests/release/bare_root.sh debian

bare-busybox:
	@$(MAKE) --no-print-directory build TARGET=linux-x64-musl
	@tests/release/bare_root.sh busybox

bare-arm64:
	@$(MAKE) --no-print-directory build TARGET=linux-arm64
	@tests/release/bare_root.sh arm64

clean:
	rm -rf .build dist
