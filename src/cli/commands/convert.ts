import { Command, Option } from 'commander'
import { DIALECTS, type Dialect } from '../../kube/dialects/dialect.js'
import { examplesAndExits, outputOption, repeated } from '../flags.js'
import { DATA_FORMATS, print, printNotes, writeOut } from '../output.js'

interface Flags {
  filename: string[]
  from?: Dialect
  to: Dialect
  lossy?: boolean
  output: keyof typeof DATA_FORMATS
}

async function run({ filename, from, to, lossy, output }: Flags): Promise<void> {
  const { readTolerationFile } = await import('../../input/tolerations.js')
  const { convert } = await import('../../questions/convert.js')
  const documents = await Promise.all(filename.map((path) => readTolerationFile(path, from)))
  const { converted, notes } = convert(documents, { from, to, lossy })
  printNotes(notes)
  if (converted instanceof Uint8Array) writeOut(converted)
  else await print(await DATA_FORMATS[output](converted))
}

const EXAMPLES = [
  'stowage convert -f tolerations.yaml --from pod --to gke-json',
  'stowage convert -f attached-cluster.json --to pod -o yaml',
]

export function convertCommand(): Command {
  return new Command('convert')
    .description('Turn tolerations from one dialect into another: pod, DRA device, GKE Multi-Cloud.')
    .requiredOption('-f, --filename <path>', 'one toleration or a list: a file or - (repeatable)', repeated)
    .addOption(new Option('--from <dialect>', 'by default, told from the content').choices(DIALECTS))
    .addOption(new Option('--to <dialect>', 'the dialect to write').choices(DIALECTS).makeOptionMandatory())
    .option('--lossy', 'drop what the target cannot say, with a note')
    .addOption(outputOption(DATA_FORMATS))
    .addHelpText('after', examplesAndExits(EXAMPLES))
    .action(run)
}
