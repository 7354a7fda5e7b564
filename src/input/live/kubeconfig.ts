// kubectl reads the kubeconfig for itself. This only settles which cluster is meant, since without one kubectl would
// try localhost, and what must not be quoted.
import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { withoutNulls } from '../../kube/collections.js'
import { fields, fieldsWith, type Infer, list, text } from '../../kube/objects/fields.js'
import { valueAt } from '../../kube/shape-check.js'
import { type Document, InputError } from '../../kube/source.js'
import { listSome } from '../../kube/wording.js'
import { readValue } from '../read.js'
import { inClusterKubeconfig } from './in-cluster.js'

const user = fields({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  exec: fields({}),
  'auth-provider': fields({ config: fields({ 'id-token': text, 'refresh-token': text, 'client-secret': text }) }),
})

const kubeconfig = fields({
  'current-context': text,
  contexts: list(fieldsWith({ name: text }, { context: fields({ cluster: text, user: text, namespace: text }) })),
  clusters: list(fieldsWith({ name: text }, { cluster: fields({ server: text }) })),
  users: list(fieldsWith({ name: text }, { user })),
})

/** What kubectl is to read: a file, to which it may save a refreshed token, or the content of what is no file. */
export type Kubeconfig = { readonly file: string } | { readonly content: unknown }

/** What one context of a kubeconfig stands for. */
export interface Target {
  readonly context: string
  readonly clusterName: string | undefined
  readonly namespace?: string | undefined
  readonly server: string
  readonly user: Infer<typeof user>
  readonly kubeconfigs: readonly Kubeconfig[]
}

interface Loaded {
  readonly document: Document
  readonly forKubectl: Kubeconfig
}

/** A pipe can be read only once, and a name such as `/dev/stdin` means something else to another process. */
function canBeReopened(file: string): boolean {
  return file !== '-' && !/^\/(dev\/(fd|stdin)|proc)\b/.test(file) && statSync(file).isFile()
}

async function load(file: string): Promise<Loaded> {
  const document = await readValue(file, { mayBeEmpty: true })
  return { document, forKubectl: canBeReopened(file) ? { file: resolve(file) } : { content: document.value ?? {} } }
}

async function loadAll(explicit: string | undefined): Promise<Loaded[]> {
  if (explicit) return [await load(explicit)]
  const listed = process.env.KUBECONFIG
  const candidates = listed ? listed.split(delimiter).filter(Boolean) : [join(homedir(), '.kube', 'config')]
  const loaded: Loaded[] = []
  for (const file of candidates) if (existsSync(file)) loaded.push(await load(file))
  if (loaded.length > 0) return loaded
  // Whoever sets KUBECONFIG means that cluster, and not the one in which the job happens to run.
  const content = listed ? undefined : inClusterKubeconfig()
  if (content) return [{ document: { value: content, source: { file: 'the pod' } }, forKubectl: { content } }]
  throw new InputError(
    `no cluster to read: there is no kubeconfig at ${candidates.join(' or ')}. Pass a dump with -c, or --kubeconfig`,
  )
}

function parse({ value, source }: Document): Infer<typeof kubeconfig> {
  const written = withoutNulls(value ?? {})
  const result = kubeconfig.safeParse(written)
  if (result.success) return result.data
  // Unlike other input, a wrong value here is not quoted: it may be a credential.
  const path = result.error.issues[0]?.path.filter((step) => typeof step !== 'symbol') ?? []
  const problem = valueAt(written, path) === undefined ? 'is missing' : 'has the wrong type'
  throw new InputError(`not a valid kubeconfig: the value ${problem}`, source, path)
}

/** Of several files, the first to set a name or the current context wins. */
export async function findTarget(explicitFile?: string, explicitContext?: string): Promise<Target> {
  const loaded = await loadAll(explicitFile)
  const configs = loaded.map(({ document }) => parse(document))
  const source = { file: loaded.map(({ document }) => document.source.file).join(delimiter) }

  function named<T extends { name: string }>(what: string, name: string | undefined, entries: T[]): T {
    const found = entries.find((entry) => entry.name === name)
    if (found) return found
    const names = entries.map((entry) => entry.name)
    const problem = name ? `there is no ${what} "${name}"` : `no ${what} is chosen`
    throw new InputError(`${problem} (it has: ${listSome(names, 8) || 'none'})`, source)
  }

  const contextName = explicitContext || configs.map((config) => config['current-context']).find(Boolean)
  const contexts = configs.flatMap((config) => config.contexts ?? [])
  const clusters = configs.flatMap((config) => config.clusters ?? [])
  const users = configs.flatMap((config) => config.users ?? [])
  const { name, context } = named('context', contextName, contexts)
  const server = named('cluster', context?.cluster, clusters).cluster?.server
  if (!server) throw new InputError(`the cluster of context "${name}" has no server address`, source)
  return {
    context: name,
    clusterName: context?.cluster,
    namespace: context?.namespace || undefined,
    server,
    user: users.find((entry) => entry.name === context?.user)?.user ?? {},
    kubeconfigs: loaded.map(({ forKubectl }) => forKubectl),
  }
}
