import { spawn } from 'node:child_process'
import { once } from 'node:events'

/** Its stdin ends when the parent closes it or dies. */
const PROGRAM = `
let pid = ''
process.stdin.on('data', (chunk) => { pid += chunk }).on('end', () => {
  try { if (pid) process.kill(Number(pid)) }
  finally { require('node:fs').rmSync(process.argv[1], { recursive: true, force: true }) }
})`

/** Ends a process and removes a folder, however stowage itself ends. */
export interface Reaper {
  /** A negative id stands for a process group. */
  watch(pid: number): void
  reap(): Promise<void>
}

/** It is a process of its own, since no handler runs after SIGKILL or once memory has run out. */
export async function startReaper(folder: string): Promise<Reaper> {
  const child = spawn(process.execPath, ['-e', PROGRAM, folder], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { ...process.env, NODE_OPTIONS: '' },
    detached: true,
    windowsHide: true,
  })
  await once(child, 'spawn')
  const ended = once(child, 'exit')
  return {
    watch: (pid) => child.stdin.write(String(pid)),
    async reap() {
      child.stdin.end()
      await ended
    },
  }
}
