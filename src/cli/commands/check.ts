import { Command, Option } from 'commander'
import { Notes } from '../../kube/notes.js'
import type { CheckResult } from '../../questions/check/findings.js'

const FORMATS = {
  text: async (result) => (await import('../../report/check/text.js')).checkAsText(result),
  json: async (result) => `${JSON.stringify(result, null, 2)}\n`,
  yaml: async (result) => (await import('js-yaml')).dump(result, { lineWidth: -1 }),
  markdown: async (result) => (await import('../../report/check/markdown.js')).checkAsMarkdown(result),
  sarif: async (result) => (await import('../../report/check/sarif.js')).checkAsSarif(result),
  github: async (result) => (await import('../../report/check/github.js')).checkAsGithub(result),
} satisfies Record<string, (result: CheckResult) => Promise<string>>

interface Flags {
  filename: string[]
  cluster?: string[]
  namespace?: string
  disable?: string[]
  strict?: boolean
  output: keyof typeof FORMATS
}

const repeated = (value: string, earlier: string[] = []) => [...earlier, value]

async function run({ filename, cluster, namespace, disable = [], strict, output }: Flags): Promise<void> {
  const { readCluster, readDocuments } = await import('../../input/read.js')
  const { check } = await import('../../questions/check/check.js')
  const notes = new Notes()
  const options = {
    documents: await readDocuments(filename, notes),
    cluster: cluster && (await readCluster(cluster, notes)),
    namespace,
    disable: disable.flatMap((codes) => codes.split(',')).map((code) => code.trim()),
  }
  const result = check(options, notes)
  process.stdout.write(await FORMATS[output](result))
  if (result.findings.some(({ severity }) => strict || severity === 'error')) process.exitCode = 1
}

export function checkCommand(): Command {
  return new Command('check')
    .description('Would the API server refuse these placement rules? Are any of them traps? Needs no cluster.')
    .requiredOption('-f, --filename <path>', 'objects to check: a file, a folder or - (repeatable)', repeated)
    .option('-c, --cluster <path>', 'a cluster in which to look up labels and taints (repeatable)', repeated)
    .option('-n, --namespace <name>', 'for objects that name none')
    .option('--disable <code>', 'leave out the warnings with this code (repeatable)', repeated)
    .option('--strict', 'exit 1 on warnings too')
    .addOption(new Option('-o, --output <format>', 'how to print').choices(Object.keys(FORMATS)).default('text'))
    .action(run)
}
