import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, dirname, join, resolve } from 'node:path'
import * as z from 'zod/mini'
import { withoutNulls } from '../../kube/collections.js'
import { fields, fieldsWith, flag, type Infer, list, text, texts } from '../../kube/objects/fields.js'
import { valueAt } from '../../kube/shape-check.js'
import { InputError } from '../../kube/source.js'
import { listSome } from '../../kube/wording.js'
import { readValue } from '../read.js'

// The client library's own loader would fall back to localhost, refuse a name that two files share, miss `tokenFile`
// and quote tokens in its syntax errors. So it is handed one cluster and one user, chosen here as kubectl would.

const cluster = fields({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  extensions: list(fields({ name: text, extension: z.unknown() })),
})

const execPlugin = fieldsWith(
  { apiVersion: text, command: text },
  { args: texts, env: list(fieldsWith({ name: text, value: text }, {})), provideClusterInfo: flag, installHint: text },
)
/** The `exec` section of a kubeconfig's user: a command that prints credentials. */
export type ExecPlugin = Infer<typeof execPlugin>

const user = fields({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  'auth-provider': z.unknown(),
  exec: execPlugin,
  as: text,
  'as-groups': texts,
})

const kubeconfig = fields({
  'current-context': text,
  contexts: list(fieldsWith({ name: text }, { context: fields({ cluster: text, user: text, namespace: text }) })),
  clusters: list(fieldsWith({ name: text }, { cluster })),
  users: list(fieldsWith({ name: text }, { user })),
})
type Kubeconfig = Infer<typeof kubeconfig>

/** What one context of a kubeconfig stands for, with every path absolute. */
export interface Target {
  readonly context: string
  readonly clusterName: string | undefined
  readonly namespace?: string | undefined
  readonly cluster: Infer<typeof cluster> & { server: string }
  readonly user: Infer<typeof user>
}

function kubeconfigFiles(explicit: string | undefined): string[] {
  if (explicit) return [explicit]
  const listed = process.env.KUBECONFIG
  const candidates = listed ? listed.split(delimiter).filter(Boolean) : [join(homedir(), '.kube', 'config')]
  const files = candidates.filter((file) => existsSync(file))
  if (files.length > 0) return files
  throw new InputError(
    `no cluster to read: there is no kubeconfig at ${candidates.join(' or ')}. Pass a dump with -c, or --kubeconfig`,
  )
}

function makePathsAbsolute({ clusters = [], users = [] }: Kubeconfig, folder: string): void {
  for (const { cluster = {} } of clusters) {
    cluster['certificate-authority'] &&= resolve(folder, cluster['certificate-authority'])
  }
  for (const { user = {} } of users) {
    for (const key of ['tokenFile', 'client-certificate', 'client-key'] as const) {
      user[key] &&= resolve(folder, user[key])
    }
    if (user.exec && /[/\\]/.test(user.exec.command)) user.exec.command = resolve(folder, user.exec.command)
  }
}

async function readKubeconfig(file: string): Promise<Kubeconfig> {
  const { value, source } = await readValue(file, { mayBeEmpty: true })
  const written = withoutNulls(value ?? {})
  const result = kubeconfig.safeParse(written)
  if (!result.success) {
    // Unlike other input, a wrong value here is not quoted: it may be a credential.
    const path = result.error.issues[0]?.path.filter((step) => typeof step !== 'symbol') ?? []
    const problem = valueAt(written, path) === undefined ? 'is missing' : 'has the wrong type'
    throw new InputError(`not a valid kubeconfig: the value ${problem}`, source, path)
  }
  makePathsAbsolute(result.data, dirname(file))
  return result.data
}

/** Of several files, the first to set a name or the current context wins. */
export async function findTarget(explicitFile?: string, explicitContext?: string): Promise<Target> {
  const files = kubeconfigFiles(explicitFile)
  const configs: Kubeconfig[] = []
  for (const file of files) configs.push(await readKubeconfig(file))
  const source = { file: files.join(delimiter) }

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
  const { cluster = {} } = named('cluster', context?.cluster, clusters)
  const user = users.find((entry) => entry.name === context?.user)?.user ?? {}
  const server = cluster.server?.replace(/^(?!\w+:\/\/)/, 'https://').replace(/\/+$/, '') ?? ''
  if (!cluster.server || !/^https?:/.test(server) || !URL.canParse(server)) {
    throw new InputError(`the cluster of context "${name}" has no valid server address`, source)
  }
  return {
    context: name,
    clusterName: context?.cluster,
    namespace: context?.namespace || undefined,
    cluster: { ...cluster, server },
    user,
  }
}
