# `make lint` and .ci/run start these from the source. Make stays the way to build from nothing.
tasks:
  lint:
    description: Check the formatting, the lint rules and the types
    after: ["lint:*"]
  lint:format: deno fmt --check --quiet
  lint:rules: deno lint --quiet
  lint:types:
    run: deno check --quiet cli core tools
    inputs: [cli, core, tools, deno.json, deno.lock]
    runtime_inputs: [deno --version]
    pass_env: ["DENO_*"]
  build:
    description: Build dist/hanzo
    run: make --no-print-directory build 2>&1
  # It has no inputs, so it is never cached.
  test:
    description: Run the tests, or those named after --
    after: [build]
    run: env -u HANZO_HOME deno test -A --no-check --parallel "${@:-tests}" 2>&1
    interactive: true
