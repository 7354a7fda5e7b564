import { expect, test } from 'vitest'
import { ask } from '../../test/fixtures/incidents.js'
import { node, running, workload } from '../../test/fixtures/running.js'

test.each([
  ['StatefulSet', [expect.stringContaining('kubectl delete pod -n default db-0')]],
  ['Deployment', []],
])('why -f of a mended %s tells of a Pending pod only if it would stay', (kind, messages) => {
  const { notes } = ask([node('n1'), running(kind, 'db', [undefined], { cpu: 9 })], {
    changes: [workload(kind, 'db', 1)],
  })
  expect(notes.filter(({ code }) => code === 'stale-pods').map(({ message }) => message)).toEqual(messages)
})
