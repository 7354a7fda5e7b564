import type { Command } from 'commander'
import { asksForSizes } from '../simulation/settings.js'
import { addRunFlags, filesOption, type RunFlags, repeated } from './flags.js'

/** The flags that describe the plan of one cluster. */
export interface PlanFlags extends RunFlags {
  filename?: string[]
  kustomize?: string[]
}

/** Each of these is also a field in the file of `--clusters`, unless `clusters-file.ts` keeps it out. */
export function addPlanFlags(command: Command): Command {
  command
    .addOption(filesOption('objects to apply'))
    .option('-k, --kustomize <path>', 'a Kustomize directory to render and apply (repeatable)', repeated)
  addRunFlags(command)
  return command
}

export function hasChange(flags: PlanFlags): boolean {
  return flags.filename !== undefined || flags.kustomize !== undefined || asksForSizes(flags)
}
