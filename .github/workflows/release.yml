name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each platform builds on its own machine, so that npm supplies its native assets.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      HANZO_FORM: compiled
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: Compile and package
        run: make package
      - name: Let the sandbox tests use bubblewrap
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y --no-install-recommends bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Check that the tag is the version that was built
        if: github.ref_type == 'tag'
        run: test "$(dist/hanzo --version)" = "hanzo ${GITHUB_REF_NAME#v}"
      - name: Install and run the npm tarball
        run: |
          npm install -g --prefix "$RUNNER_TEMP/npm" ./dist/hanzo-*-npm.tgz
          "$RUNNER_TEMP/npm/bin/hanzo" editor outline cli/build/pack.ts
      - name: Test the compiled executable, plugin loading included
        # With CI unset, a suite whose system program is missing is named and skipped.
        run: env -u CI deno test -A --no-check --parallel tests/e2e tests/tools
      - uses: actions/upload-artifact@v4
        with:
          name: hanzo-${{ matrix.runner }}
          path: dist/hanzo-*
  packed:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64-musl, check: bare-busybox, needs: busybox-static }
          - target: linux-arm64
            check: bare-arm64
            needs: busybox-static qemu-user-static libc6-arm64-cross libgcc-s1-arm64-cross
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Build it, and try it in a bare root
        run: |
          sudo apt-get update && sudo apt-get install -y --no-install-recommends ${{ matrix.needs }}
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          make ${{ matrix.check }}
      # The arm64 archives of the job above hold the compiled form.
      - run: make package TARGET=${{ matrix.target }}
        if: matrix.target == 'linux-x64-musl'
      - uses: actions/upload-artifact@v4
        with:
          name: hanzo-packed-${{ matrix.target }}
          path: dist/hanzo-*
  publish:
    if: github.ref_type == 'tag'
    needs: [build, packed]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./hanzo-*
