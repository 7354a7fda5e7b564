import { Command, InvalidArgumentError, Option } from 'commander'
import type { Registry } from '../../kube/registry.js'
import { InputError } from '../../kube/source.js'
import type { ScenarioStep, Step } from '../../simulation/scenario.js'
import { asksForSizes } from '../../simulation/settings.js'
import {
  addFileFlags,
  addRunFlags,
  allNamespacesOption,
  duration,
  examplesAndExits,
  type FileFlags,
  hasFiles,
  type NoteFlags,
  notesOption,
  outputOption,
  type RunFlags,
} from '../flags.js'
import { SIMULATE_FORMATS } from '../formats.js'
import { addMaintenanceFlags, type MaintenanceFlags, withMaintenanceFlags } from '../maintenance-flags.js'
import { exitWith, print } from '../output.js'
import { SHORTHANDS } from '../shorthands.js'

interface Flags extends FileFlags, MaintenanceFlags, NoteFlags, RunFlags {
  scenario?: string
  until?: number
  arrivals?: string
  columns?: Record<string, string>
  output: keyof typeof SIMULATE_FORMATS
}

function columnNames(text: string, earlier: Flags['columns'] = {}): Flags['columns'] {
  const pairs = text.split(',').map((pair) => {
    const [field = '', column] = pair.split(/=(.*)/).map((part) => part.trim())
    if (field === '' || column === undefined)
      throw new InvalidArgumentError('Expected FIELD=COLUMN[:UNIT], such as time=created,memory=mem:Mi.')
    return [field, column]
  })
  return { ...earlier, ...Object.fromEntries(pairs) }
}

/** A step, and the flag that asked for it. */
interface Shorthand {
  readonly flag: string
  readonly step: ScenarioStep
}

/** Reads the steps. The objects in them are decoded later, since a snapshot may declare their kinds. */
async function readSteps(flags: Flags, shorthands: readonly Shorthand[]): Promise<(registry: Registry) => Step[]> {
  const { defaultNamespace } = await import('../inputs.js')
  const { readValue } = await import('../../input/read.js')
  const { parseScenario } = await import('../../simulation/scenario.js')
  const steps = await withMaintenanceFlags(
    shorthands.map(({ step }) => step),
    flags,
  )
  const documents = shorthands.map(({ flag }, position) => ({
    value: { steps: [steps[position]] },
    source: { file: flag },
  }))
  const written = flags.scenario === undefined ? [] : [await readValue(flags.scenario)]
  const namespace = written.length > 0 ? await defaultNamespace(flags) : undefined
  return (registry) => [...documents, ...written].flatMap((document) => parseScenario(document, registry, namespace))
}

async function run(flags: Flags, shorthands: readonly Shorthand[]): Promise<void> {
  const { runWith } = await import('../run.js')
  const { registryOf } = await import('../inputs.js')
  const stepsFor = await readSteps(flags, shorthands)
  // A mistake in them shows before a big cluster has been read.
  const steps = stepsFor(await registryOf(flags))
  if (flags.arrivals !== undefined) {
    const { REPLAY_FORMATS, replayWith } = await import('../replay.js')
    const replayed = await replayWith(flags.arrivals, flags, stepsFor)
    exitWith(replayed.result)
    return print(await REPLAY_FORMATS[flags.output](replayed, flags))
  }
  if (flags.columns) throw new InputError('--columns needs --arrivals, the trace whose columns it names')
  if (steps.length === 0 && !hasFiles(flags) && !asksForSizes(flags) && flags.until === undefined) {
    throw new InputError(
      'there is nothing to simulate: give --drain, --cordon, --fail, --replace, --reboot, --interrupt, --taint, --taint-device, --scenario, --until or --arrivals',
    )
  }
  const simulated = await runWith(flags, stepsFor)
  exitWith(simulated.result)
  await print(await SIMULATE_FORMATS[flags.output](simulated, flags))
}

const EXAMPLES = [
  'stowage simulate --drain node-1 --drain node-2',
  'stowage simulate --fail topology.kubernetes.io/zone=zone-a --delete-dead-nodes 10m',
  'stowage simulate --replace pool=general --surge 2 --max-unavailable 1',
  'stowage simulate --interrupt karpenter.sh/capacity-type=spot',
  'stowage simulate --taint node-1:maintenance=kernel:NoExecute',
  'stowage simulate --taint-device gpu.example.com/node-1/gpu-0:unhealthy:NoExecute',
  'stowage simulate -c prod.json.gz --scenario upgrade.yaml',
  'stowage simulate --until 24h',
  'stowage simulate --arrivals last-month.csv -f new-quota.yaml',
]

export function simulateCommand(): Command {
  const command = addFileFlags(new Command('simulate'), 'objects to apply at the start')
    .description('What happens, second by second, after this taint, drain or failure?')
    .option('--scenario <file>', 'steps in YAML or JSON')
    .addOption(new Option('--arrivals <file>', 'replay a trace of jobs: CSV, .gz or -').conflicts('trials'))
    .option('--columns <field=column[:unit]>', "the trace's columns, if they have unusual names or units", columnNames)
    .option('--until <duration>', 'let jobs end and CronJobs fire for so long', duration)
  // One list for all, since the order of the flags is the order of the steps.
  const shorthands: Shorthand[] = []
  for (const { flags, help, stepFor } of SHORTHANDS) {
    const option = new Option(flags, `${help} (repeatable)`)
    command.addOption(option.argParser((text) => shorthands.push({ flag: `--${option.name()}`, step: stepFor(text) })))
  }
  addMaintenanceFlags(command)
  command.addOption(outputOption(SIMULATE_FORMATS)).addOption(notesOption())
  addRunFlags(command)
  return command
    .addOption(allNamespacesOption())
    .addHelpText(
      'after',
      examplesAndExits(
        EXAMPLES,
        'a workload ends up short or has an outage, a pod is lost, a drain is blocked or a job never starts',
      ),
    )
    .action((flags: Flags) => run(flags, shorthands))
}
