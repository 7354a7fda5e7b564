import { Command } from 'commander'
import type { Answer } from '../../questions/answer.js'
import type { DrainOrderResult } from '../../questions/results/drain-order.js'
import { MAX_NEW_NODES } from '../../simulation/settings.js'
import {
  addFileFlags,
  addTimeFlags,
  allNamespacesOption,
  countUpTo,
  examplesAndExits,
  type FileFlags,
  type FixFlags,
  type NoteFlags,
  noFixesOption,
  notesOption,
  outputOption,
  type TimeFlags,
} from '../flags.js'
import { AS_DATA, brief } from '../formats.js'
import { DATA_FORMATS, exitWith, type Format, print, printConcerns, worded } from '../output.js'

const FORMATS = {
  ...worded(async (answer: Answer<DrainOrderResult>) =>
    (await import('../../report/drain-order.js')).drainOrderReport(answer),
  ),
  ...AS_DATA,
  brief: brief(async () => (await import('../../questions/drain-order/brief.js')).briefDrainOrder),
  scenario: ({ result }) => {
    printConcerns(result)
    return DATA_FORMATS.yaml({ version: 1, steps: result.steps })
  },
} satisfies Record<string, Format<Answer<DrainOrderResult>>>

interface Flags extends FileFlags, FixFlags, NoteFlags, TimeFlags {
  return: boolean
  maxUnavailable?: number
  output: keyof typeof FORMATS
}

async function run(nodes: string[], flags: Flags): Promise<void> {
  const { readInputs } = await import('../inputs.js')
  const { drainOrder } = await import('../../questions/drain-order/drain-order.js')
  const { return: nodesReturn, maxUnavailable, fixes } = flags
  const answer = drainOrder({ ...(await readInputs(flags)), nodes, nodesReturn, maxUnavailable, fixes })
  exitWith(answer.result)
  await print(await FORMATS[flags.output](answer, flags))
}

const EXAMPLES = [
  'stowage drain-order pool=general -c prod.json.gz',
  'stowage drain-order kubernetes.io/os=linux --max-unavailable 10',
  'stowage drain-order old-1 old-2 old-3 --no-return      # to retire them',
  'stowage drain-order pool=general -o scenario > order.yaml   # for simulate --scenario',
]

export function drainOrderCommand(): Command {
  const command = addFileFlags(new Command('drain-order'), 'objects to apply first')
    .description('In how few batches can I drain these nodes, with every budget kept and no outage?')
    .argument('<selector...>', 'the nodes: label selectors such as pool=general, or names')
    .option('--max-unavailable <count>', 'put no more than so many nodes in a batch', countUpTo(MAX_NEW_NODES))
    .option('--no-return', 'drained nodes stay cordoned; by default a batch comes back before the next is drained')
    .addOption(outputOption(FORMATS))
    .addOption(notesOption())
    .addOption(noFixesOption())
  addTimeFlags(command)
  return command
    .addOption(allNamespacesOption())
    .addHelpText('after', examplesAndExits(EXAMPLES, 'some node cannot be drained safely'))
    .action(run)
}
