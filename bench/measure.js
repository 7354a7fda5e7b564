import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

const REPORT_MEMORY = fileURLToPath(new URL('report-memory.cjs', import.meta.url))

/** It does not block, since a control plane stalls if nobody reads its log. */
async function run(args, output, weigh) {
  const stdout = openSync(output, 'w')
  const started = performance.now()
  const stdio = ['ignore', stdout, 'pipe', 'pipe']
  const child = spawn(process.execPath, [...(weigh ? ['--require', REPORT_MEMORY] : []), ...args], { stdio })
  const [[status], stderr, kibibytes] = await Promise.all([once(child, 'close'), ...child.stdio.slice(2).map(text)])
  const seconds = (performance.now() - started) / 1000
  closeSync(stdout)
  if (![0, 1, 3].includes(status)) throw new Error(`node ${args.join(' ')} failed:\n${stderr}`)
  return { seconds, megabytes: weigh ? Number(kibibytes) / 1024 : undefined }
}

/**
 * Runs Node as a whole process, with its stdout in a file. Gives the run with the median time. A `baseline` is another
 * script for the same arguments, which takes turns with it so that both meet the same noise.
 */
export async function measure(args, { output, runs, weigh = true, baseline }) {
  const [own, others] = [[], []]
  while (own.length < runs) {
    if (baseline) others.push(await run(args.with(0, baseline), output, weigh))
    own.push(await run(args, output, weigh))
  }
  const median = (all) => all.sort((a, b) => a.seconds - b.seconds)[runs >> 1]
  return { ...median(own), baseline: median(others) }
}
