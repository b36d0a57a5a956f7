# Hands a task to an agent on a self-hosted runner, and fails when the task does. See ../sources.md.
name: Agent task

on:
  workflow_dispatch:
    inputs:
      agent:
        description: The agent, as NAME, PROJECT/NAME or NAME@host
        type: string
        default: backend
        required: true
      task:
        description: What it should do
        type: string
        required: true

permissions: {}

jobs:
  ask:
    runs-on: self-hosted
    timeout-minutes: 70
    steps:
      - name: Ask the agent
        shell: bash
        # Inputs reach the script only as variables, so that the shell never reads them as code.
        env:
          AGENT: ${{ inputs.agent }}
          TASK: ${{ inputs.task }}
        run: |
          # The answer is text too: the runner must not obey "::" lines in it.
          token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
          echo "::stop-commands::$token"
          trap 'echo "::$token::"' EXIT
          # Without this, the runner ends a daemon that this step starts when the job ends.
          unset RUNNER_TRACKING_ID
          printf '%s' "$TASK" | rouse ask --from ci --subject "Run $GITHUB_RUN_ID" --timeout 60m -- "$AGENT" -
