import { readFile } from 'node:fs/promises'
import type { RequestOptions } from 'node:https'
import { InputError } from '../../kube/source.js'
import { fileError } from '../file-errors.js'
import { runExecPlugin } from './exec-plugin.js'
import type { Target } from './kubeconfig.js'

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/

async function resolveUser({ cluster, user: { exec, tokenFile, ...user } }: Target): Promise<Target['user']> {
  if (tokenFile) return { ...user, token: (await readFile(tokenFile, 'utf8')).trim() }
  if (!exec || user.token) return user
  const granted = Object.entries(await runExecPlugin(exec, cluster)).filter(([, value]) => value)
  return { ...user, ...Object.fromEntries(granted) }
}

async function applyKubeconfig(target: Target): Promise<RequestOptions> {
  const { protocol, hostname } = new URL(target.cluster.server)
  const plainText = protocol === 'http:'
  // Credentials never cross a network unencrypted.
  const user = plainText && !LOOPBACK.test(hostname) ? {} : await resolveUser(target)
  // The library takes plain HTTP, as from `kubectl proxy`, only together with this flag.
  const cluster = plainText ? { ...target.cluster, 'insecure-skip-tls-verify': true } : target.cluster
  const name = 'chosen'
  const config = new (await import('@kubernetes/client-node')).KubeConfig()
  config.loadFromString(
    JSON.stringify({
      'current-context': name,
      contexts: [{ name, context: { cluster: name, user: name } }],
      clusters: [{ name, cluster }],
      users: [{ name, user }],
    }),
  )
  const options: RequestOptions = {}
  await config.applyToHTTPSOptions(options)
  Object.assign(options.agent ?? {}, { keepAlive: true })
  return {
    ...options,
    headers: { ...options.headers, ...(user['as-groups'] && { 'Impersonate-Group': user['as-groups'] }) },
  }
}

/** What a request needs to reach the target and prove who sends it. */
export async function requestOptionsFor(target: Target): Promise<RequestOptions> {
  try {
    return await applyKubeconfig(target)
  } catch (error) {
    if (error instanceof InputError) throw error
    const { path, message } = error as NodeJS.ErrnoException
    throw path ? fileError(error, path) : new InputError(`cannot log in to context "${target.context}": ${message}`)
  }
}
