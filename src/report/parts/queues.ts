import { type Block, strong } from '../document/model.js'
import { narrowOrWide } from '../document/views.js'
import { type Fact, type Queued, queueFacts } from '../sentences/queues.js'

function tableOf(facts: readonly Fact[]): Block[] {
  const rows = facts.map(([label, text]) => [strong(label), text])
  return rows.length > 0 ? [{ type: 'table', head: ['', ''], plain: true, rows }] : []
}

/** What a workload waits for in its queue, who is in its way, and when it starts. */
export function queueBlocks(subject: Queued): Block[] {
  return narrowOrWide(tableOf(queueFacts(subject, false)), tableOf(queueFacts(subject, true)))
}
