// Works out which nodes the cluster map highlights for the picked subject.
import type { WorkloadPods } from '../../../questions/cluster-map.js'
import { unpackNodes } from '../node-sets.js'
import type { BlockedGroup, Mark, PageData, Subject } from '../page-data.js'

const CAUSE_COLOURS = 5

/** A group of blocked nodes, with the letter and the colour that identify it on the map. */
export interface LetteredGroup {
  readonly block: BlockedGroup
  /** Shown with the colour, for readers who cannot tell the colours apart. */
  readonly letter: string
  readonly colour: string
}

/** What to show on each node for the picked subject. Each map is keyed by the node's index. */
export interface Highlights {
  readonly marks: ReadonlyMap<number, Mark>
  /** Why the subject's pod does not fit the node. */
  readonly causes: ReadonlyMap<number, LetteredGroup>
  /** How many pods the subject has on the node. */
  readonly workloadPods: ReadonlyMap<number, WorkloadPods>
}

export function withLetter(block: BlockedGroup, index: number): LetteredGroup {
  const letter = index < 26 ? String.fromCharCode(65 + index) : String(index + 1)
  return { block, letter, colour: `cause-${Math.min(index, CAUSE_COLOURS - 1)}` }
}

export function highlightsFor(report: PageData, subject: Subject | undefined, finding: number): Highlights {
  const { marks } = subject ?? report
  const causes = subject?.findings[finding]?.blocks.map(withLetter) ?? []
  const workloadPods = new Map<number, WorkloadPods>()
  for (const [node, { workloadPods: onNode }] of report.map.nodes.entries()) {
    const counts = onNode.find(([workload]) => workload === subject?.workload)
    if (counts) workloadPods.set(node, counts)
  }
  return {
    marks: new Map(marks.toReversed().flatMap((mark) => unpackNodes(mark.nodes).map((node) => [node, mark]))),
    causes: new Map(causes.flatMap((cause) => unpackNodes(cause.block.nodes).map((node) => [node, cause]))),
    workloadPods,
  }
}

export function hasHighlights({ marks, causes, workloadPods }: Highlights): boolean {
  return marks.size + causes.size + workloadPods.size > 0
}

/** Whether a workload's pods are newly placed on a node, only stay on it, or have all left it. */
export type Movement = 'lands' | 'stays' | 'leaves'

export function movementOf([, , after, arrived]: WorkloadPods): Movement {
  return arrived > 0 ? 'lands' : after > 0 ? 'stays' : 'leaves'
}
