import type { Tenancy } from '../../../questions/cluster-map.js'
import { unpackNodes } from '../node-sets.js'
import type { Block, Mark, Report, Subject } from '../report.js'

const CAUSE_COLOURS = 5

export interface Cause {
  readonly block: Block
  /** So that colour is never all that tells two causes apart. */
  readonly letter: string
  readonly colour: string
}

/** What the picked subject has to do with each node. */
export interface Spotlight {
  readonly marks: ReadonlyMap<number, Mark>
  readonly causes: ReadonlyMap<number, Cause>
  readonly tenancies: ReadonlyMap<number, Tenancy>
}

export function causeOf(block: Block, place: number): Cause {
  const letter = place < 26 ? String.fromCharCode(65 + place) : String(place + 1)
  return { block, letter, colour: `cause-${Math.min(place, CAUSE_COLOURS - 1)}` }
}

export function spotlightOn(report: Report, subject: Subject | undefined, finding: number): Spotlight {
  const { marks } = subject ?? report
  const causes = subject?.findings[finding]?.blocks.map(causeOf) ?? []
  const tenancies = new Map<number, Tenancy>()
  for (const [node, { tenants }] of report.map.nodes.entries()) {
    const tenancy = tenants.find(([workload]) => workload === subject?.workload)
    if (tenancy) tenancies.set(node, tenancy)
  }
  return {
    marks: new Map(marks.toReversed().flatMap((mark) => unpackNodes(mark.nodes).map((node) => [node, mark]))),
    causes: new Map(causes.flatMap((cause) => unpackNodes(cause.block.nodes).map((node) => [node, cause]))),
    tenancies,
  }
}

export function isLit({ marks, causes, tenancies }: Spotlight): boolean {
  return marks.size + causes.size + tenancies.size > 0
}

export type Presence = 'lands' | 'stays' | 'leaves'

export function presenceOf([, , after, arrived]: Tenancy): Presence {
  return arrived > 0 ? 'lands' : after > 0 ? 'stays' : 'leaves'
}
