import { type Command, InvalidArgumentError, Option } from 'commander'
import type { ServerSide } from '../kube/apply/base.js'
import { ALLOWABLE_CODES, STRICTER_CODES } from '../kube/codes.js'
import { parseDuration } from '../kube/duration.js'
import { GATE_NAMES, GATES, type GateSettings } from '../kube/features.js'
import type { StatedFeatures } from '../kube/find-features.js'
import { EXPECTED_VERSION, type KubeVersion, parseKubeVersion } from '../kube/kube-version.js'
import { didYouMean } from '../kube/suggest.js'
import type { Policy } from '../questions/verdict/verdict.js'
import type { ScenarioStep } from '../simulation/scenario.js'
import {
  ADMISSION_PLUGINS,
  DEFAULT_STARTUP,
  HPA_LEVELS,
  type HpaLevel,
  MAX_LUCK_TRIALS,
  type Settings,
} from '../simulation/settings.js'

// The flags that several commands share, and the parsers of their values.

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

export function duration(text: string): number {
  const seconds = parseDuration(text)
  if (seconds === undefined) throw new InvalidArgumentError('Expected seconds or a duration such as 5m.')
  return seconds
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Expected a whole number.')
  return Number(text)
}

export function countUpTo(most: number): (text: string) => number {
  return (text) => {
    const count = wholeNumber(text)
    if (count < 1 || count > most) throw new InvalidArgumentError(`Expected a number from 1 to ${most}.`)
    return count
  }
}

function instant(text: string): number {
  // Without a zone, the answer would depend on the machine's.
  const seconds = /^\d{4}-\d\d-\d\d(T.*(Z|[+-]\d\d:\d\d))?$/.test(text) ? Date.parse(text) / 1000 : Number.NaN
  if (Number.isNaN(seconds)) throw new InvalidArgumentError('Expected a time such as 2026-01-31T12:00:00Z.')
  return seconds
}

function admissionPlugins(text: string, earlier: Settings['admission'] = []): Settings['admission'] {
  const plugins = text.split(',').map((name) => {
    const plugin = ADMISSION_PLUGINS.find((each) => each === name)
    if (!plugin) throw new InvalidArgumentError(`Expected ${ADMISSION_PLUGINS.join(' or ')}.`)
    return plugin
  })
  return [...earlier, ...plugins]
}

/** A parser for a repeatable flag that takes codes separated by commas. */
function codesOf<Code extends string>(codes: readonly Code[]): (text: string, earlier?: Code[]) => Code[] {
  return (text, earlier = []) => [
    ...earlier,
    ...text.split(',').map((written) => {
      const code = codes.find((each) => each === written.trim())
      if (code) return code
      throw new InvalidArgumentError(
        `There is no code "${written}"${didYouMean(written, codes) || `; the codes are ${codes.join(', ')}.`}`,
      )
    }),
  ]
}

export function addVerdictFlags(command: Command): void {
  command
    .optionsGroup('Verdict:')
    .option(
      '--allow <codes>',
      'accept the doubts and findings with these codes; they are still shown',
      codesOf(ALLOWABLE_CODES),
    )
    .option('--fail-on <codes>', `also exit 1 on ${STRICTER_CODES.join(', ')}`, codesOf(STRICTER_CODES))
}

export function snapshotKeyOption(): Option {
  return new Option(
    '--snapshot-key <file>',
    "a key for a snapshot's digests, which tell whether env values change (or STOWAGE_SNAPSHOT_KEY)",
  )
}

export function kindsOption(): Option {
  return new Option('--kinds <file>', 'declarations of custom kinds that make pods (repeatable)').argParser(repeated)
}

function kubeVersion(text: string): KubeVersion {
  const version = parseKubeVersion(text)
  if (!version) throw new InvalidArgumentError(`Expected ${EXPECTED_VERSION}.`)
  return version
}

function featureGates(text: string, earlier: GateSettings = {}): GateSettings {
  const settings = text.split(',').map((setting) => {
    const [, name = '', value] = /^\s*(\w+)=(true|false)\s*$/.exec(setting) ?? []
    if (!value) throw new InvalidArgumentError('Expected NAME=true or NAME=false.')
    if (Object.hasOwn(GATES, name)) return [name, value === 'true']
    const advice = didYouMean(name, GATE_NAMES) || `; those are ${GATE_NAMES.join(', ')}.`
    throw new InvalidArgumentError(`${name} is none of the gates that stowage follows${advice}`)
  })
  return { ...earlier, ...Object.fromEntries(settings) }
}

export function addReleaseFlags(command: Command): void {
  command
    .option(
      '--kube-version <version>',
      "whose rules to follow, such as 1.31 (default: the cluster's, else 1.34)",
      kubeVersion,
    )
    .option(
      '--feature-gates <name=bool>',
      'gates that are not as by default, if the cluster does not show it',
      featureGates,
    )
}

/** The flags that say which cluster to read. */
export interface ClusterFlags {
  cluster?: string[]
  kinds?: string[]
  snapshotKey?: string
  kubeconfig?: string
  context?: string
  listSecrets?: boolean
  requestTimeout?: number
}

export function addClusterFlags(command: Command): void {
  command
    .optionsGroup('Cluster:')
    .option('-c, --cluster <path>', 'a dump or snapshot: a file, a folder, .gz or - (repeatable)', repeated)
    .addOption(new Option('--kubeconfig <file>', 'without -c, the live cluster to read').conflicts('cluster'))
    .addOption(new Option('--context <name>', 'a context of the kubeconfig').conflicts('cluster'))
    .addOption(kindsOption())
    .addOption(snapshotKeyOption())
    .option('--list-secrets', "also list the live cluster's Secrets, as metadata only")
    .option('--request-timeout <duration>', 'for each request to the live cluster (default: 60s)', duration)
}

/** The flags of every command that places pods. */
export interface SchedulingFlags extends ClusterFlags, Policy, StatedFeatures {
  createNamespace?: boolean
  namespace?: string
  schedulerConfig?: string
  volcanoConfig?: string
  kueueConfig?: string
  admission?: Settings['admission']
}

export function addSchedulingFlags(command: Command): void {
  addClusterFlags(command)
  command
    .option('-n, --namespace <name>', 'for objects that name none')
    .option('--create-namespace', 'say that a namespace which neither input has gets made')
    .option('--scheduler-config <file>', "the cluster's KubeSchedulerConfiguration")
    .option('--volcano-config <file>', "Volcano's scheduler configuration, in place of the cluster's")
    .option('--kueue-config <file>', "Kueue's Configuration, in place of the cluster's")
    .option('--admission <plugin>', `turn on ${ADMISSION_PLUGINS.join(', ')}`, admissionPlugins)
  addReleaseFlags(command)
  addVerdictFlags(command)
}

type WrittenScale = NonNullable<ScenarioStep['scale']>

const SCALE = /^([^/=]+)\/(?:([^/=]+)\/)?([^/=]+)=(\d{1,9})$/

function scales(text: string, earlier: WrittenScale[] = []): WrittenScale[] {
  const [, kind, namespace, name, replicas] = SCALE.exec(text) ?? []
  if (!kind || !name) throw new InvalidArgumentError('Expected KIND/[NAMESPACE/]NAME=N, such as deploy/shop/web=10.')
  return [...earlier, { kind, namespace, name, replicas: Number(replicas) }]
}

/** The flags that ask about workloads at other sizes. */
export interface SizeFlags {
  hpa?: HpaLevel
  scale?: WrittenScale[]
}

export function addSizeFlags(command: Command): void {
  command
    .optionsGroup('Replicas:')
    .addOption(new Option('--hpa <size>', 'the size of autoscaled workloads (default: current)').choices(HPA_LEVELS))
    .option('--scale <kind/[namespace/]name=n>', 'take a workload to have so many replicas (repeatable)', scales)
}

/** The flags that say how `-f` is merged. */
export interface ApplyFlags extends ServerSide {
  previous?: string[]
  serverSide?: boolean
}

function addApplyFlags(command: Command): void {
  command
    .optionsGroup('Applying:')
    .option(
      '--previous <path>',
      'the render before -f: the base of the merge, and what -f lacks is deleted (repeatable)',
      repeated,
    )
    .option('--server-side', 'merge as kubectl apply --server-side does')
    .option('--field-manager <name>', 'apply server-side as this manager (default: kubectl)')
    .option('--force-conflicts', 'apply server-side, and take fields over from other managers')
}

/** The flags that say which nodes can come and go, and what they cost. */
export interface AutoscalerFlags {
  nodePools?: string
  instanceTypes?: string[]
  autoscaler?: boolean
}

export function addAutoscalerFlags(command: Command): void {
  command
    .optionsGroup('Autoscalers:')
    .option(
      '--instance-types <file>',
      'machines and prices, also as aws, gcloud or az list them (repeatable)',
      repeated,
    )
    .option('--node-pools <file>', "pools that may get new nodes, beside or in place of the cluster's own")
    .option('--no-autoscaler', "leave out the cluster's own node autoscalers")
}

/** The flags that say when jobs end. */
export interface JobEndFlags {
  now?: number
  jobDuration?: number
}

export function addJobEndFlags(command: Command): void {
  command
    .optionsGroup('Simulation:')
    .option('--now <time>', 'when the clock starts (default: the newest time in the cluster)', instant)
    .option('--job-duration <duration>', 'how long a job runs that has no stowage.dev/duration annotation', duration)
}

/** The flags of the commands in which time passes: `plan`, `simulate` and `survive`. */
export interface TimeFlags extends SchedulingFlags, ApplyFlags, SizeFlags, AutoscalerFlags, JobEndFlags {
  startup?: number
  seed?: number
  deleteDeadNodes?: number
}

export function addTimeFlags(command: Command): void {
  addSchedulingFlags(command)
  addApplyFlags(command)
  addSizeFlags(command)
  addAutoscalerFlags(command)
  addJobEndFlags(command)
  command
    .option('--startup <duration>', `from placing a pod to its being Ready (default: ${DEFAULT_STARTUP}s)`, duration)
    .option('--seed <number>', 'break ties between nodes at random, not by name', wholeNumber)
    .option('--delete-dead-nodes <after>', 'delete a failed node after so long, as a cloud does', duration)
}

/** The `--no-fixes` flag. */
export interface FixFlags {
  fixes: boolean
}

export function noFixesOption(): Option {
  return new Option('--no-fixes', 'do not search for fixes, which is quicker')
}

/** The flags that `plan` and `simulate` share. */
export interface RunFlags extends TimeFlags, FixFlags {
  trials?: number
}

export function addRunFlags(command: Command): void {
  command.addOption(noFixesOption())
  addTimeFlags(command)
  command.option(
    '--trials <count>',
    'repeat with random tie-breaks, and flag verdicts that depend on them',
    countUpTo(MAX_LUCK_TRIALS),
  )
}

/** The flags that name objects, as kubectl's do. */
export interface FileFlags {
  filename?: string[]
  kustomize?: string[]
}

export function addFileFlags(command: Command, what: string): Command {
  return command
    .option('-f, --filename <path>', `${what}: a file, a folder or - (repeatable)`, repeated)
    .option('-k, --kustomize <path>', 'the same from a Kustomize directory, which is rendered (repeatable)', repeated)
    .option('-R, --recursive', 'as in kubectl; the subfolders of a folder are read with or without it')
}

export function hasFiles({ filename, kustomize }: FileFlags): boolean {
  return filename !== undefined || kustomize !== undefined
}

/** `-A` for a command that reads every namespace anyway. kubectl's users type it out of habit. */
export function allNamespacesOption(): Option {
  return new Option('-A, --all-namespaces', 'as in kubectl; every namespace is read with or without it').helpGroup(
    'Cluster:',
  )
}

/** The `--notes` flag. */
export interface NoteFlags {
  notes?: boolean
}

export function notesOption(): Option {
  return new Option('--notes', 'in text, list every note, and not only those that bear on the answer').helpGroup(
    'Options:',
  )
}

/** The `-o` option. The first format is the default. */
export function outputOption(formats: object): Option {
  const names = Object.keys(formats)
  return new Option('-o, --output <format>', 'how to print').choices(names).default(names[0])
}

/** What follows the flags in a command's help. */
export function examplesAndExits(examples: readonly string[], finding?: string): string {
  const exits = [
    `0  all is well`,
    ...(finding ? [`1  ${finding}`] : []),
    '2  the call or its input cannot be used',
    ...(finding ? ['3  no finding, but a doubt: stowage cannot tell'] : []),
  ]
  const section = (title: string, lines: readonly string[]) => [`\n${title}`, ...lines].join('\n  ')
  return `${section('Examples:', examples)}\n${section('Exit codes:', exits)}`
}
