import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { text as readAll } from 'node:stream/consumers'
import { fields, fieldsWith, text } from '../../kube/objects/fields.js'
import { InputError } from '../../kube/source.js'
import type { ExecPlugin, Target } from './kubeconfig.js'

const credential = fieldsWith({ status: fields({ token: text, clientCertificateData: text, clientKeyData: text }) }, {})

const base64 = (pem: string | Buffer | undefined) => (pem ? Buffer.from(pem).toString('base64') : undefined)

async function clusterInfo({ extensions, 'certificate-authority': caFile, ...cluster }: Target['cluster']) {
  const config = extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension
  return { ...cluster, ...(caFile && { 'certificate-authority-data': base64(await readFile(caFile)) }), config }
}

function credentialIn(output: string) {
  try {
    return credential.parse(JSON.parse(output)).status
  } catch {
    // The parser's complaint would quote the output, which may hold a token.
    return {}
  }
}

/** Runs a credential plugin, and gives its answer as the fields of a kubeconfig's user. */
export async function runExecPlugin(plugin: ExecPlugin, cluster: Target['cluster']): Promise<Target['user']> {
  const { apiVersion, command, args = [], env = [], provideClusterInfo, installHint } = plugin
  const spec = { interactive: false, ...(provideClusterInfo && { cluster: await clusterInfo(cluster) }) }
  const child = spawn(command, args, {
    env: {
      ...process.env,
      ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    },
    // Stdin may be the user's manifests. On stderr a plugin says how to log in.
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const failure = (what: string) => new InputError(`the credential plugin ${command} ${what}`)
  const [output, [status, signal]] = await Promise.all([readAll(child.stdout), once(child, 'close')]).catch((error) => {
    if (error.code === 'ENOENT') throw failure(`is not installed. ${installHint ?? ''}`.trim())
    throw failure(`cannot run: ${error.code}`)
  })
  if (status !== 0) throw failure(signal ? `was ended by ${signal}` : `failed with exit code ${status}`)
  const { token, clientCertificateData, clientKeyData } = credentialIn(output)
  if (!token && !clientCertificateData) throw failure('gave neither a token nor a certificate')
  return { token, 'client-certificate-data': base64(clientCertificateData), 'client-key-data': base64(clientKeyData) }
}
