// The GitHub Action: runs stowage, publishes its report, and ends with its exit code.
import { spawnSync } from 'node:child_process'
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { keepComment } from './comment.js'

// The token is kept from stowage, and so from a kubeconfig's plugins.
const { INPUT_GITHUB_TOKEN: token, ...env } = process.env
const command = env.INPUT_COMMAND.trim()

const lines = (input = '') => input.match(/\S.*\S|\S/g) ?? []
const flags = (flag, input) => lines(input).map((value) => `${flag}=${value}`)

function stowage(format) {
  const args = [
    join(env.GITHUB_ACTION_PATH, 'dist/cli/stowage.js'),
    command,
    ...flags('--filename', env.INPUT_FILES),
    ...flags('--cluster', env.INPUT_CLUSTER),
    ...flags('--clusters', env.INPUT_CLUSTERS),
    ...flags('--kinds', env.INPUT_KINDS),
    ...flags('--namespace', env.INPUT_NAMESPACE),
    ...flags('--allow', env.INPUT_ALLOW),
    ...flags('--fail-on', env.INPUT_FAIL_ON),
    ...lines(env.INPUT_ARGS),
    `--output=${format}`,
  ]
  return spawnSync(process.execPath, args, { env, encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY })
}

/** The runner obeys what looks like a workflow command, and this text quotes the user's files. */
function log(text) {
  const resume = crypto.randomUUID()
  console.log(`::stop-commands::${resume}\n${text}\n::${resume}::`)
}

const { status, stdout, stderr } = stowage('markdown')
// With exit code 2 there is a report if only some of several clusters could be planned.
const hasAnswer = [0, 1, 2, 3].includes(status) && stdout !== ''
const exitCode = hasAnswer ? status : 2
// A failure replaces the last report too, which would otherwise pass for this commit's.
const report = hasAnswer ? stdout : '### stowage gave no answer\n\nThe log of this step says why.\n'
log(stdout + stderr)
if (hasAnswer && command === 'check') process.stdout.write(stowage('github').stdout)

const reportFile = join(env.RUNNER_TEMP, `stowage-${crypto.randomUUID()}.md`)
writeFileSync(reportFile, report)
appendFileSync(env.GITHUB_STEP_SUMMARY, report)
appendFileSync(env.GITHUB_OUTPUT, `exit-code=${exitCode}\nreport=${reportFile}\n`)

if (env.INPUT_COMMENT === 'true') {
  const { pull_request: pull } = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH, 'utf8'))
  const issues = `${env.GITHUB_API_URL}/repos/${env.GITHUB_REPOSITORY}/issues`
  try {
    if (pull) await keepComment({ issues, number: pull.number, token, key: env.INPUT_COMMENT_KEY || command, report })
  } catch (error) {
    // A fork's token cannot write, and that says nothing about the change.
    console.log(`::warning::stowage could not comment on the pull request: ${error.message}`)
  }
}
process.exitCode = exitCode
