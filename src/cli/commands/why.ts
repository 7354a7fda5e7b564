import { Command, InvalidArgumentError } from 'commander'
import type { Entry } from '../../kube/kinds.js'
import { parseSelector } from '../../kube/selectors.js'
import {
  type AutoscalerFlags,
  addAutoscalerFlags,
  addFileFlags,
  addJobEndFlags,
  addSchedulingFlags,
  examplesAndExits,
  type FileFlags,
  type FixFlags,
  type JobEndFlags,
  type NoteFlags,
  noFixesOption,
  notesOption,
  outputOption,
  type SchedulingFlags,
} from '../flags.js'
import { WHY_FORMATS } from '../formats.js'
import { exitWith, print } from '../output.js'

interface Flags extends FileFlags, NoteFlags, SchedulingFlags, AutoscalerFlags, JobEndFlags, FixFlags {
  tolerations?: string
  selector?: string
  allNamespaces?: boolean
  output: keyof typeof WHY_FORMATS
}

function labelSelector(text: string): string {
  if (!parseSelector(text)) throw new InvalidArgumentError('Expected a label selector, such as app=web,tier!=db.')
  return text
}

async function tolerantPod({ tolerations, namespace }: Flags): Promise<Entry[]> {
  if (tolerations === undefined) return []
  const { readTolerationFile } = await import('../../input/tolerations.js')
  const { REGISTRY } = await import('../../registry.js')
  const { podWithTolerations } = await import('../../questions/tolerant-pod.js')
  return [podWithTolerations(await readTolerationFile(tolerations), REGISTRY, namespace)]
}

async function run(names: string[], flags: Flags): Promise<void> {
  const { readInputs } = await import('../inputs.js')
  const { why } = await import('../../questions/why.js')
  const probes = await tolerantPod(flags)
  const inputs = await readInputs(flags)
  const { namespace, allNamespaces, selector, fixes } = flags
  const changes = [...inputs.changes, ...probes]
  const answer = why({ ...inputs, changes, names, namespace, allNamespaces, selector, fixes })
  exitWith(answer.result)
  await print(await WHY_FORMATS[flags.output](answer, flags))
}

const EXAMPLES = [
  'stowage why                                  # every Pending pod of the live cluster',
  'stowage why shop/web-5d9f-x7k2p -c prod.json.gz',
  'stowage why deploy web -n shop',
  'stowage why pods -A -l app=web',
  'stowage why node/gpu-3                       # what is on it, and what keeps pods off',
  'stowage why -f train.yaml -c prod.json.gz',
]

export function whyCommand(): Command {
  const command = addFileFlags(new Command('why'), 'pods or workloads to judge')
    .description('Why is this pod Pending, or why that node, and what is the smallest fix?')
    .argument('[names...]', 'pods, workloads or nodes: NAME, NAMESPACE/NAME, TYPE/NAME or TYPE [NAME...]')
    .option('-l, --selector <labels>', 'only the pods, or objects of TYPE, with these labels', labelSelector)
    .option('-A, --all-namespaces', 'look in every namespace, whatever -n says')
    .option('--tolerations <file>', 'judge a pod with just these tolerations, in any dialect')
    .addOption(outputOption(WHY_FORMATS))
    .addOption(notesOption())
    .addOption(noFixesOption())
  addSchedulingFlags(command)
  addAutoscalerFlags(command)
  addJobEndFlags(command)
  return command
    .addHelpText(
      'after',
      examplesAndExits(EXAMPLES, 'a pod is refused, fits no node or waits for a resize, or a node is unavailable'),
    )
    .action(run)
}
