import { Command, Option } from 'commander'
import { InputError } from '../../kube/source.js'
import { allNamespacesOption, examplesAndExits, type NoteFlags, notesOption, outputOption, repeated } from '../flags.js'
import { CLUSTERS_FORMATS, PLAN_FORMATS } from '../formats.js'
import { exitWith, print } from '../output.js'
import { addPlanFlags, hasChange, type PlanFlags } from '../plan-flags.js'

type Output = keyof typeof PLAN_FORMATS

interface Flags extends PlanFlags, NoteFlags {
  clusters?: string
  only?: string[]
  output: Output
}

async function planOne(flags: PlanFlags & NoteFlags, output: Output): Promise<void> {
  const { runWith } = await import('../run.js')
  const planned = await runWith(flags)
  exitWith(planned.result)
  await print(await PLAN_FORMATS[output](planned, flags))
}

async function planSeveral(file: string, { only, output, ...defaults }: Omit<Flags, 'clusters'>): Promise<void> {
  const { planClusters, readClusters } = await import('../clusters.js')
  const clusters = await readClusters(file, defaults, only)
  if (output === 'html') {
    const [first, second] = clusters
    if (!first || second) throw new InputError('-o html draws one cluster: choose it with --only NAME')
    return planOne(first.flags, output)
  }
  const answer = await planClusters(clusters)
  process.exitCode = answer.result.exitCode
  await print(await CLUSTERS_FORMATS[output](answer, defaults))
}

function run({ clusters, ...flags }: Flags, command: Command): Promise<void> {
  if (clusters !== undefined) return planSeveral(clusters, flags)
  if (flags.only) command.error("error: option '--only <name>' needs --clusters")
  if (!hasChange(flags)) {
    command.error(
      "error: required option '-f, --filename <path>' not specified, nor -k, --clusters, --hpa min, --hpa max or --scale",
    )
  }
  return planOne(flags, flags.output)
}

const EXAMPLES = [
  'stowage plan -f web.yaml                     # against the live cluster, read-only',
  'helm template shop ./chart | stowage plan -c prod.json.gz -f -',
  'stowage plan -c prod.json.gz -f deploy/ -o markdown > comment.md',
  'stowage plan -f web.yaml --node-pools pools.yaml --trials 20',
  'stowage plan --hpa max                       # does everything fit at peak?',
  'stowage plan --clusters clusters.yaml        # each overlay against its own cluster',
]

export function planCommand(): Command {
  const clusters = new Option('--clusters <file>', 'plan each cluster that the file lists; other flags apply to all')
  return addPlanFlags(new Command('plan'))
    .description('If I apply this, where does each pod land, what stays Pending, and does the rollout finish?')
    .addOption(outputOption(PLAN_FORMATS).helpGroup('Options:'))
    .addOption(notesOption())
    .addOption(allNamespacesOption())
    .optionsGroup('Several clusters:')
    .addOption(clusters.conflicts(['cluster', 'context']))
    .option('--only <name>', 'plan only this one of them (repeatable)', repeated)
    .addHelpText(
      'after',
      examplesAndExits(EXAMPLES, 'a workload is refused, short of replicas or stalled, or has an outage'),
    )
    .action(run)
}
