import { Command } from 'commander'
import { VERSION } from '../version.js'
import { checkCommand } from './commands/check.js'
import { convertCommand } from './commands/convert.js'
import { planCommand } from './commands/plan.js'
import { simulateCommand } from './commands/simulate.js'
import { snapshotCommand } from './commands/snapshot.js'
import { whyCommand } from './commands/why.js'
import { examplesAndExits } from './flags.js'

const EXAMPLES = [
  'helm template shop ./chart | stowage plan -f -',
  'stowage why shop/web-5d9f-x7k2p',
  'stowage simulate --drain node-1',
  'stowage survive --each zone',
]

export function createProgram(): Command {
  const program = new Command('stowage')
    .description('terraform plan for Kubernetes scheduling. It reads a cluster, and never writes to one.')
    .version(VERSION)
    .addHelpText('after', examplesAndExits(EXAMPLES, 'a finding; the result is still printed'))
    .exitOverride()
  const commands = [planCommand, whyCommand, simulateCommand, checkCommand, snapshotCommand, convertCommand]
  for (const create of commands) program.addCommand(create().exitOverride())
  return program
}
