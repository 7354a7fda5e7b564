import { Command, Option } from 'commander'
import type { SurviveResult } from '../../questions/results.js'
import {
  addFileFlags,
  addTimeFlags,
  examplesAndExits,
  type FileFlags,
  type NoteFlags,
  notesOption,
  outputOption,
  type TimeFlags,
} from '../flags.js'
import { SURVIVE_FORMATS } from '../formats.js'
import { exitWith, print } from '../output.js'
import { progressBar } from '../progress.js'

interface Flags extends FileFlags, NoteFlags, TimeFlags {
  each: string
  by: SurviveResult['by']
  output: keyof typeof SURVIVE_FORMATS
}

async function answer(flags: Flags) {
  const { readInputs } = await import('../inputs.js')
  const { survive } = await import('../../questions/survive.js')
  const inputs = await readInputs(flags)
  const bar = progressBar('Trials')
  try {
    return survive({ ...inputs, each: flags.each, by: flags.by, onProgress: bar.update })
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
  'stowage survive --each karpenter.sh/capacity-type -c prod.json.gz',
  'helm template shop ./chart | stowage survive --each zone -f -',
]

export function surviveCommand(): Command {
  const command = addFileFlags(new Command('survive'), 'objects to apply first')
    .description('Which single node, zone or device pool can I not afford to lose?')
    .requiredOption('--each <what>', 'node, zone, device-pool, or the key of a node label')
    .addOption(new Option('--by <how>', 'how each is lost').choices(['fail', 'drain']).default('fail'))
    .addOption(outputOption(SURVIVE_FORMATS))
    .addOption(notesOption())
  addTimeFlags(command)
  return command
    .addHelpText(
      'after',
      examplesAndExits(EXAMPLES, 'some loss leaves a workload short or without a serving pod, or a drain blocked'),
    )
    .action(run)
}
