name: Set up hanzo
description: Installs hanzo from this repository, and keeps the cache of `hanzo run` between runs.
inputs:
  cache:
    description: Whether to keep the task cache. Set it to false with a remote cache.
    default: "true"
  cache-name:
    description: Tells apart the jobs of a matrix, which would otherwise save under one key.
    default: ""
runs:
  using: composite
  steps:
    - id: locate
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/setup.sh" locate
    - uses: actions/cache@v4
      with:
        path: ${{ steps.locate.outputs.bin }}
        key: hanzo-${{ runner.os }}-${{ runner.arch }}-${{ steps.locate.outputs.source }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/setup.sh" install
    - if: inputs.cache == 'true'
      uses: actions/cache@v4
      with:
        path: ${{ steps.locate.outputs.tasks }}
        # GitHub never overwrites an entry, so each run saves its own and restores the latest.
        key: hanzo-tasks-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          hanzo-tasks-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-name }}-
          hanzo-tasks-${{ runner.os }}-${{ runner.arch }}-
