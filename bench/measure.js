import { spawnSync } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const REPORT_MEMORY = fileURLToPath(new URL('report-memory.cjs', import.meta.url))

function once(args, output, weigh) {
  const stdout = openSync(output, 'w')
  const started = performance.now()
  const stdio = ['ignore', stdout, 'pipe', 'pipe']
  const ended = spawnSync(process.execPath, [...(weigh ? ['--require', REPORT_MEMORY] : []), ...args], { stdio })
  const seconds = (performance.now() - started) / 1000
  closeSync(stdout)
  if (![0, 1, 3].includes(ended.status)) throw new Error(`node ${args.join(' ')} failed:\n${ended.stderr}`)
  return { seconds, megabytes: weigh ? Number(ended.output[3]) / 1024 : undefined }
}

/** Runs Node as a whole process, with its stdout in a file. Gives the run with the median time. */
export function measure(args, { output, runs, weigh = true }) {
  const all = Array.from({ length: runs }, () => once(args, output, weigh))
  return all.sort((a, b) => a.seconds - b.seconds)[runs >> 1]
}
