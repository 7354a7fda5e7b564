// Every attempt costs a start of the scheduler, so this cuts a case down in large steps and not by generator.
import type { KubeObject } from './api.js'
import type { Scenario } from './scenario.js'

/** Drops halves, then quarters, and so on down to single items, wherever the difference survives. */
async function fewest<T>(items: T[], differs: (kept: T[]) => Promise<boolean>): Promise<T[]> {
  let kept = items
  for (let size = kept.length; size >= 1; size = size === 1 ? 0 : Math.ceil(size / 2)) {
    for (let start = 0; start < kept.length; ) {
      const rest = kept.toSpliced(start, size)
      if (await differs(rest)) kept = rest
      else start += size
    }
  }
  return kept
}

/** A small scenario that still differs, given one whose last probe does. */
export async function shrink(scenario: Scenario, differs: (smaller: Scenario) => Promise<boolean>): Promise<Scenario> {
  const probe = scenario.probes.at(-1)
  if (!probe) return scenario
  const before = await fewest(scenario.probes.slice(0, -1), (kept) =>
    differs({ ...scenario, probes: [...kept, probe] }),
  )
  const withPod = (pod: KubeObject) => ({ ...scenario, probes: [...before, { ...probe, pod }] })
  const withSpec = (fields: [string, unknown][]) => withPod({ ...probe.pod, spec: Object.fromEntries(fields) })
  const simple = withSpec(await fewest(Object.entries(probe.pod.spec ?? {}), (kept) => differs(withSpec(kept))))
  const objects = await fewest(
    simple.objects,
    async (kept) => canBeAsked(kept) && differs({ ...simple, objects: kept }),
  )
  return { ...simple, objects }

  /** A cluster without nodes is bad input, and the scheduler never looks at a pod whose device claim is missing. */
  function canBeAsked(kept: KubeObject[]): boolean {
    const pods = JSON.stringify(simple.probes.map(({ pod }) => pod))
    const isNeeded = ({ kind, metadata }: KubeObject) => kind === 'ResourceClaim' && pods.includes(`"${metadata.name}"`)
    return (
      kept.some(({ kind }) => kind === 'Node') && simple.objects.filter(isNeeded).every((claim) => kept.includes(claim))
    )
  }
}
