import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { progressBar } from './progress.js'

beforeEach(() => {
  vi.useFakeTimers()
  vi.stubEnv('TERM', 'xterm')
})
afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllEnvs()
})

/** What is written while four steps take this long each. */
function drawn(millisecondsEach, screen = {}) {
  const written = []
  const bar = progressBar('Trying', { isTTY: true, write: (text) => written.push(text), ...screen })
  for (const done of [1, 2, 3, 4]) {
    vi.advanceTimersByTime(millisecondsEach)
    bar.update(done, 4)
  }
  bar.stop()
  return written
}

test('slow work draws a bar over itself, and leaves nothing behind', () => {
  expect(drawn(100)).toEqual([
    '\rTrying 3/4 [##################------]\u001b[K',
    '\rTrying 4/4 [########################]\u001b[K',
    '\r\u001b[K',
  ])
})

test('the bar never reaches the last column', () => {
  expect(drawn(100, { columns: 11 })[0]).toBe('\rTrying 3/4\u001b[K')
})

test('quick work and pipes get nothing', () => {
  expect(drawn(10)).toEqual([])
  expect(drawn(1000, { isTTY: false })).toEqual([])
})
