import { Command } from 'commander'
import type { Requirement } from '../../kube/objects/meta.js'
import type { Answer } from '../../questions/answer.js'
import type { CapacityResult } from '../../questions/results/capacity.js'
import {
  type AutoscalerFlags,
  addAutoscalerFlags,
  addFileFlags,
  addSchedulingFlags,
  addSizeFlags,
  allNamespacesOption,
  examplesAndExits,
  type FileFlags,
  type NoteFlags,
  notesOption,
  outputOption,
  type SchedulingFlags,
  type SizeFlags,
} from '../flags.js'
import { AS_DATA, brief } from '../formats.js'
import { labelSelector } from '../label-selector.js'
import { exitWith, type Format, print, worded } from '../output.js'

const FORMATS = {
  ...worded(async (answer: Answer<CapacityResult>) =>
    (await import('../../report/capacity.js')).capacityReport(answer),
  ),
  ...AS_DATA,
  brief: brief(async () => (await import('../../questions/capacity/brief.js')).briefCapacity),
} satisfies Record<string, Format<Answer<CapacityResult>>>

interface Flags extends AutoscalerFlags, FileFlags, NoteFlags, SchedulingFlags, SizeFlags {
  by: string
  selector?: Requirement[]
  output: keyof typeof FORMATS
}

async function run(flags: Flags): Promise<void> {
  const { readInputs } = await import('../inputs.js')
  const { capacity } = await import('../../questions/capacity/capacity.js')
  const { by, selector } = flags
  const answer = capacity({ ...(await readInputs(flags)), by, selector })
  exitWith(answer.result)
  await print(await FORMATS[flags.output](answer, flags))
}

const EXAMPLES = [
  'stowage capacity -c prod.json.gz',
  'stowage capacity --by node -l pool=gpu        # where are the free GPUs?',
  'stowage capacity --by namespace               # who asks for it all?',
  'stowage capacity --by queue                   # who borrows, and who waits?',
  'stowage capacity --by zone -f release.yaml    # what is left after this change?',
]

export function capacityCommand(): Command {
  const command = addFileFlags(new Command('capacity'), 'objects to apply first')
    .description('What is requested, free and stranded, and what is the largest pod that still fits?')
    .option('--by <what>', 'node, zone, pool, namespace, queue, or the key of a label of nodes or pods', 'pool')
    .option('-l, --selector <labels>', 'count only the nodes that have these labels', labelSelector)
    .addOption(outputOption(FORMATS))
    .addOption(notesOption())
  addSchedulingFlags(command)
  addSizeFlags(command)
  addAutoscalerFlags(command)
  return command
    .addOption(allNamespacesOption())
    .addHelpText('after', examplesAndExits(EXAMPLES, 'what -f applies would not run as asked'))
    .action(run)
}
