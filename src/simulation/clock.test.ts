import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Cluster } from '../cluster/cluster.js'
import { REGISTRY } from '../registry.js'
import { Clock } from './clock.js'

function fireAll(clock) {
  for (let next = clock.nextTimer; next !== undefined; next = clock.nextTimer) clock.jumpTo(next)
}

test('timers fire by time and then as they were set, whatever trials have set or fired meanwhile', () => {
  const delays = fc.array(fc.nat(20), { maxLength: 30 })
  const property = fc.property(delays, delays, (kept, undone) => {
    const cluster = new Cluster(REGISTRY)
    const clock = new Clock(cluster)
    const fired = []
    for (const [order, delay] of kept.entries()) {
      clock.after(delay, () => fired.push([clock.elapsed, order]))
      cluster.journal.trial(() => {
        for (const other of undone) clock.after(other, () => fired.push('undone'))
        if (order % 2 === 0) fireAll(clock)
      })
    }
    fired.length = 0
    fireAll(clock)
    expect(fired).toEqual(kept.map((delay, order) => [delay, order]).sort(([a], [b]) => a - b))
  })
  fc.assert(property, { seed: 19 })
})
