import { Command, Option } from 'commander'
import type { SurviveResult } from '../../questions/results.js'
import {
  addFileFlags,
  addTimeFlags,
  examplesAndExits,
  type FileFlags,
  type FixFlags,
  type NoteFlags,
  noFixesOption,
  notesOption,
  outputOption,
  repeated,
  type TimeFlags,
} from '../flags.js'
import { SURVIVE_FORMATS } from '../formats.js'
import { exitWith, print } from '../output.js'
import { progressBar } from '../progress.js'

interface Flags extends FileFlags, FixFlags, NoteFlags, TimeFlags {
  selector?: string
  allNamespaces?: boolean
  ignore?: string[]
  each: string
  by: SurviveResult['by']
  output: keyof typeof SURVIVE_FORMATS
}

async function answer(flags: Flags) {
  const { defaultNamespace, readInputs } = await import('../inputs.js')
  const { survive } = await import('../../questions/survive.js')
  const { parseScope } = await import('../../questions/survive-scope.js')
  const { each, by, fixes, selector, ignore } = flags
  // A context's namespace narrows nothing: a loss is a question about the whole cluster.
  const onlyNamespace = flags.allNamespaces ? undefined : flags.namespace
  const scope = { onlyNamespace, selector, ignore, namespace: ignore && (await defaultNamespace(flags)) }
  // A mistake in these shows before a big cluster has been read.
  parseScope(scope)
  const inputs = await readInputs(flags)
  const bar = progressBar('Trials')
  try {
    return survive({ ...inputs, ...scope, each, by, fixes, onProgress: bar.update })
  } finally {
    bar.stop()
  }
}

async function run(flags: Flags): Promise<void> {
  const survival = await answer(flags)
  exitWith(survival.result)
  await print(await SURVIVE_FORMATS[flags.output](survival, flags))
}

const EXAMPLES = [
  'stowage survive --each zone --delete-dead-nodes 10m',
  'stowage survive --each node --by drain       # will an upgrade get stuck?',
  "stowage survive --each node -n shop --ignore 'sts/redis-*'",
  'stowage survive --each karpenter.sh/capacity-type -c prod.json.gz',
  'helm template shop ./chart | stowage survive --each zone -f -',
]

export function surviveCommand(): Command {
  const command = addFileFlags(new Command('survive'), 'objects to apply first')
    .description('Which single node, zone or device pool can I not afford to lose?')
    .requiredOption('--each <what>', 'node, zone, device-pool, or the key of a node label')
    .addOption(new Option('--by <how>', 'how each is lost').choices(['fail', 'drain']).default('fail'))
    .option('-l, --selector <labels>', "judge only the workloads whose own or whose pods' labels match")
    .option('-A, --all-namespaces', 'judge every namespace, even with -n')
    .option('--ignore <kind/[namespace/]name>', 'show this workload, but as no finding; takes * (repeatable)', repeated)
    .addOption(outputOption(SURVIVE_FORMATS))
    .addOption(notesOption())
  command.addOption(noFixesOption())
  addTimeFlags(command)
  const namespace = command.options.find(({ long }) => long === '--namespace') as Option
  namespace.description = 'judge only this namespace and what -f applies; also for objects that name none'
  return command
    .addHelpText(
      'after',
      examplesAndExits(EXAMPLES, 'some loss leaves a workload short or without a serving pod, or a drain blocked'),
    )
    .action(run)
}
