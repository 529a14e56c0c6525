name: papitree gate
description: Fails if a change makes a command slower, by simulated counts that don't depend on the runner's load.

inputs:
  run:
    description: The command to measure, for bash. It starts in the root of the repository.
    required: true
  build:
    description: What builds it, for bash. This is not measured.
  limit:
    description: The limits, as for --fail-above.
    default: estimated-cycles=5%
  base:
    description: The commit to compare with. By default, what a push replaced, or else the first parent of HEAD.
  caches:
    description: The simulated caches, as for --sim-cache.
    default: L1=32K:8,L2=1M:8,LLC=32M:16
  papitree:
    description: The path of an installed papitree. By default it is built from the action's own source.

outputs:
  results:
    description: A folder with old.json, new.json and the comparison's page, change.html.
    value: ${{ steps.gate.outputs.results }}

runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/gate"'
      env:
        GATE_RUN: ${{ inputs.run }}
        GATE_BUILD: ${{ inputs.build }}
        GATE_LIMIT: ${{ inputs.limit }}
        GATE_BASE: ${{ inputs.base || github.event_name == 'push' && !github.event.created && github.event.before || '' }}
        GATE_CACHES: ${{ inputs.caches }}
        GATE_PAPITREE: ${{ inputs.papitree }}
