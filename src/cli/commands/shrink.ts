import { Command } from 'commander'
import type { Answer } from '../../questions/answer.js'
import type { ShrinkResult } from '../../questions/results/shrink.js'
import {
  addFileFlags,
  addTimeFlags,
  allNamespacesOption,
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
import { exitWith, type Format, print, worded } from '../output.js'

const FORMATS = {
  ...worded(async (answer: Answer<ShrinkResult>) => (await import('../../report/shrink.js')).shrinkReport(answer)),
  ...AS_DATA,
  brief: brief(async () => (await import('../../questions/shrink/brief.js')).briefShrink),
} satisfies Record<string, Format<Answer<ShrinkResult>>>

interface Flags extends FileFlags, FixFlags, NoteFlags, TimeFlags {
  output: keyof typeof FORMATS
}

async function run(flags: Flags): Promise<void> {
  const { readInputs } = await import('../inputs.js')
  const { shrink } = await import('../../questions/shrink/shrink.js')
  const answer = shrink({ ...(await readInputs(flags)), fixes: flags.fixes })
  exitWith(answer.result)
  await print(await FORMATS[flags.output](answer, flags))
}

const EXAMPLES = [
  'stowage shrink                               # against the live cluster, read-only',
  'stowage shrink -c prod.json.gz --instance-types types.yaml   # with prices',
  'stowage shrink -f smaller-requests.yaml      # what would this change save?',
  'stowage shrink --hpa min                     # how small does it get at night?',
  'stowage shrink --node-pools pools.yaml       # for a cluster that shows no autoscaler',
]

export function shrinkCommand(): Command {
  const command = addFileFlags(new Command('shrink'), 'objects to apply first')
    .description('Which nodes can the autoscaler remove, what does that save, and what holds the others?')
    .addOption(outputOption(FORMATS))
    .addOption(notesOption())
    .addOption(noFixesOption())
  addTimeFlags(command)
  return command
    .addOption(allNamespacesOption())
    .addHelpText('after', examplesAndExits(EXAMPLES, 'on the way a pod is lost or left Pending, or there is an outage'))
    .action(run)
}
