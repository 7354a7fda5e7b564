import { Command } from 'commander'
import { asksForSizes } from '../../simulation/settings.js'
import { addRunFlags, examplesAndExits, filesOption, outputOption, type RunFlags } from '../flags.js'
import { PLAN_FORMATS } from '../formats.js'
import { exitWith, print } from '../output.js'

interface Flags extends RunFlags {
  filename?: string[]
  output: keyof typeof PLAN_FORMATS
}

async function run(flags: Flags, command: Command): Promise<void> {
  if (!flags.filename && !asksForSizes(flags))
    command.error("error: required option '-f, --filename <path>' not specified, nor --hpa min, --hpa max or --scale")
  const { runWith } = await import('../run.js')
  const planned = await runWith(flags, [])
  exitWith(planned.result)
  await print(await PLAN_FORMATS[flags.output](planned))
}

const EXAMPLES = [
  'stowage plan -f web.yaml                     # against the live cluster, read-only',
  'helm template shop ./chart | stowage plan -c prod.json.gz -f -',
  'stowage plan -c prod.json.gz -f deploy/ -o markdown > comment.md',
  'stowage plan -f web.yaml --node-pools pools.yaml --trials 20',
  'stowage plan --hpa max                       # does everything fit at peak?',
]

export function planCommand(): Command {
  const command = new Command('plan')
    .description('If I apply this, where does each pod land, what stays Pending, and does the rollout finish?')
    .addOption(filesOption('objects to apply'))
    .addOption(outputOption(PLAN_FORMATS))
  addRunFlags(command)
  return command
    .addHelpText(
      'after',
      examplesAndExits(EXAMPLES, 'a workload is refused, short of replicas or stalled, or has an outage'),
    )
    .action(run)
}
