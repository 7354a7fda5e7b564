import { Command } from 'commander'
import { Notes } from '../../kube/notes.js'
import { plural } from '../../kube/wording.js'
import { addClusterFlags, type ClusterFlags, examplesAndExits } from '../flags.js'
import { printNotes } from '../output.js'

async function run(file: string, flags: ClusterFlags): Promise<void> {
  const { readClusterOf } = await import('../inputs.js')
  const { writeSnapshot } = await import('../../input/snapshot.js')
  const { noNodesError } = await import('../../cluster/load.js')
  const notes = new Notes()
  const resources = await readClusterOf(flags, notes)
  const count = (kind: string) => resources.filter((resource) => resource.kind === kind).length
  if (count('Node') === 0) throw noNodesError()
  await writeSnapshot(file, resources, notes)
  printNotes(notes.list())
  const others = plural(resources.length - count('Node') - count('Pod'), 'other object')
  process.stderr.write(`Saved ${plural(count('Node'), 'node')}, ${plural(count('Pod'), 'pod')} and ${others}.\n`)
}

const EXAMPLES = ['stowage snapshot prod.json.gz --context prod', 'stowage snapshot slim.json.gz -c dump.yaml']

export function snapshotCommand(): Command {
  const command = new Command('snapshot')
    .description('Save what scheduling needs from a live cluster, or slim a dump.')
    .argument('<file>', 'where to write: gzip if it ends in .gz, stdout if it is -')
  addClusterFlags(command)
  return command.addHelpText('after', examplesAndExits(EXAMPLES)).action(run)
}
