name: stowage
description: Tells where pods would land, what would stay Pending and whether rollouts finish, before a change is merged.
branding: {icon: package, color: blue}

inputs:
  command:
    description: The question to ask. One of plan, why, simulate, survive, fit and check.
    default: plan
  files:
    description: The manifests, as for -f. One file or folder a line.
  cluster:
    description: A snapshot or dump, as for -c. One path a line. Without it, the cluster of the job's kubeconfig.
  clusters:
    description: A file that lists several clusters, each with its change, as for plan --clusters. They share one report and one comment.
  kinds:
    description: Declarations of custom kinds, as for --kinds. One file a line.
  namespace:
    description: The namespace of objects that name none.
  allow:
    description: The codes of doubts and findings to accept, as for --allow.
  fail-on:
    description: What else is a finding, as for --fail-on.
  snapshot-key:
    description: The key that the snapshot was taken with. Keep it in a secret.
  args:
    description: Further arguments, one a line, such as --each=zone.
  comment:
    description: Whether to keep the report in a comment on the pull request. Needs the pull-requests write permission.
    default: 'false'
  comment-key:
    description: Steps with different keys keep separate comments. By default the command.
  github-token:
    description: The token with which to comment.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 if all is well, 1 for a finding, 2 if the input cannot be used, 3 if stowage cannot tell. The step ends with it too.
    value: ${{ steps.stowage.outputs.exit-code }}
  report:
    description: The path of the report in Markdown.
    value: ${{ steps.stowage.outputs.report }}

runs:
  using: composite
  steps:
    - name: Build stowage
      shell: bash
      working-directory: ${{ github.action_path }}
      run: test -f dist/cli/stowage.js || (npm ci --include=dev --ignore-scripts --no-audit --no-fund && node scripts/bundle.js)
    - name: Run stowage
      id: stowage
      shell: bash
      # Inputs travel as variables, so that no shell ever reads one as code.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_CLUSTERS: ${{ inputs.clusters }}
        INPUT_KINDS: ${{ inputs.kinds }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        STOWAGE_SNAPSHOT_KEY: ${{ inputs.snapshot-key || env.STOWAGE_SNAPSHOT_KEY }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: node "$GITHUB_ACTION_PATH/scripts/action/main.js"
