// What a user of the installed package writes. It is type-checked with the package's declarations, and then run.
import { InputError, plan, type SimulationResult, tolerates, type WorkloadResult } from 'stowage'
import schema from 'stowage/schemas/simulation-result.json' with { type: 'json' }
import cluster from './cluster.json' with { type: 'json' }
import small from './small.json' with { type: 'json' }

const result: SimulationResult = plan({ cluster: [cluster], changes: [small] })
const verdicts: WorkloadResult['verdict'][] = result.workloads.map(({ verdict }) => verdict)

function refusal(): string | undefined {
  try {
    // @ts-expect-error: the types know the options.
    plan({ cluster: [cluster], chnages: [small] })
  } catch (error) {
    if (error instanceof InputError) return error.field
  }
}

const tolerated = tolerates({ operator: 'Exists' }, { key: 'gpu', effect: 'NoSchedule' })
console.log(JSON.stringify({ verdicts, refusal: refusal(), tolerated, schema: schema.type }))
