# What `make lint` runs.
shell: sh
parallel: true
keep_going: true
commands:
  - id: format
    run: deno fmt --check --quiet
  - id: lint
    run: deno lint --quiet
  - id: types
    run: deno check --quiet cli core tools
