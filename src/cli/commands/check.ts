import { Command } from 'commander'
import type { StatedFeatures } from '../../kube/find-features.js'
import { Notes } from '../../kube/notes.js'
import { InputError } from '../../kube/source.js'
import type { CheckResult } from '../../questions/check/findings.js'
import type { Policy } from '../../questions/verdict/verdict.js'
import {
  addFileFlags,
  addReleaseFlags,
  addVerdictFlags,
  allNamespacesOption,
  examplesAndExits,
  type FileFlags,
  hasFiles,
  kindsOption,
  type NoteFlags,
  notesOption,
  outputOption,
  repeated,
  snapshotKeyOption,
} from '../flags.js'
import { DATA_FORMATS, exitWith, type Format, print, worded } from '../output.js'

const FORMATS = {
  ...worded(async (result: CheckResult) => (await import('../../report/check/report.js')).checkReport(result)),
  ...DATA_FORMATS,
  sarif: async (result) => (await import('../../report/check/sarif.js')).checkAsSarif(result),
  github: async (result) => (await import('../../report/check/github.js')).checkAsGithub(result),
} satisfies Record<string, Format<CheckResult>>

interface Flags extends FileFlags, NoteFlags, Policy, StatedFeatures {
  snapshotKey?: string
  cluster?: string[]
  kinds?: string[]
  namespace?: string
  disable?: string[]
  strict?: boolean
  allNamespaces?: boolean
  allowEmpty?: boolean
  output: keyof typeof FORMATS
}

async function run(flags: Flags, command: Command): Promise<void> {
  if (!hasFiles(flags) && !flags.cluster)
    command.error("error: required option '-f, --filename <path>' not specified, nor -k or -c")
  const {
    filename = [],
    kustomize = [],
    cluster,
    namespace,
    disable = [],
    strict,
    allow,
    allowEmpty,
    failOn = [],
    output,
  } = flags
  const { registryOf, snapshotKeyOf } = await import('../inputs.js')
  const { readCluster, readDocuments } = await import('../../input/read.js')
  const { readKustomizations } = await import('../../input/kustomize.js')
  const { check, failsCheck } = await import('../../questions/check/check.js')
  const { nameOf, refuseStdinTwice } = await import('../../input/files.js')
  refuseStdinTwice([...filename, ...(cluster ?? []), ...(flags.kinds ?? [])])
  const registry = await registryOf(flags)
  const notes = new Notes()
  const documents = [
    ...(await readDocuments(filename, notes, { skipUnrendered: true, allowEmpty })),
    ...(await readKustomizations(kustomize)),
  ]
  const reading = cluster && (await readCluster(cluster, registry, notes, { snapshotKey: await snapshotKeyOf(flags) }))
  const policy: Policy = { allow, failOn: strict ? [...failOn, 'warning'] : failOn }
  const options = {
    registry: reading?.registry ?? registry,
    documents,
    // With no object, the question would become one about the cluster, which -f did not ask.
    cluster: hasFiles(flags) && documents.length === 0 ? undefined : reading?.entries,
    provenance: reading?.provenance,
    kubeVersion: flags.kubeVersion,
    featureGates: flags.featureGates,
    policy,
    namespace,
    onlyNamespace: hasFiles(flags) || flags.allNamespaces ? undefined : namespace,
    disable: disable.flatMap((codes) => codes.split(',')).map((code) => code.trim()),
  }
  const result = check(options, notes)
  // A `helm template` that failed leaves an empty pipe, which must not pass the check.
  if (hasFiles(flags) && result.objects === 0 && !allowEmpty) {
    const reasons = result.notes.map(({ message }) => `\n${message}`).join('')
    throw new InputError(`there is nothing to check in ${[...filename, ...kustomize].map(nameOf).join(', ')}${reasons}`)
  }
  exitWith({ ok: result.ok, findings: result.findings.filter((finding) => failsCheck(finding, policy)) })
  await print(await FORMATS[output](result, flags))
}

const EXAMPLES = [
  'stowage check -f deploy/',
  'helm template shop ./chart | stowage check -f - -o github',
  'stowage check -c prod.json.gz       # which running pods break their own spread?',
]

export function checkCommand(): Command {
  const command = addFileFlags(new Command('check'), 'objects to check')
    .description('Would the API server refuse these placement rules? Are any likely mistakes? Needs no cluster.')
    .option(
      '-c, --cluster <path>',
      'a cluster: look up labels and taints, and check its running pods (repeatable)',
      repeated,
    )
    .addOption(kindsOption())
    .addOption(snapshotKeyOption())
    .option('-n, --namespace <name>', 'for objects that name none; without -f, check only its running pods')
    .addOption(allNamespacesOption())
    .option('--disable <code>', 'leave out the warnings with this code (repeatable)', repeated)
    .option('--strict', 'exit 1 on warnings too, as --fail-on warning does')
    .option('--allow-empty', 'exit 0 if there is no plain manifest to check, as in a folder with only a chart')
    .addOption(outputOption(FORMATS))
    .addOption(notesOption())
  addReleaseFlags(command)
  addVerdictFlags(command)
  return command
    .addHelpText(
      'after',
      examplesAndExits(EXAMPLES, 'the API server would refuse an object; with --strict, any finding'),
    )
    .action(run)
}
