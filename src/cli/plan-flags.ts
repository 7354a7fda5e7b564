import type { Command } from 'commander'
import { asksForSizes } from '../simulation/settings.js'
import { addFileFlags, addRunFlags, type FileFlags, hasFiles, type RunFlags } from './flags.js'

/** The flags that describe the plan of one cluster. */
export interface PlanFlags extends RunFlags, FileFlags {}

/** Each of these is also a field in the file of `--clusters`, unless `clusters-file.ts` keeps it out. */
export function addPlanFlags(command: Command): Command {
  addFileFlags(command, 'objects to apply')
  addRunFlags(command)
  return command
}

export function hasChange(flags: PlanFlags): boolean {
  return hasFiles(flags) || asksForSizes(flags)
}
