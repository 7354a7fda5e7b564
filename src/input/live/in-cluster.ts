import { existsSync, readFileSync } from 'node:fs'
import { isIPv6 } from 'node:net'

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount'

/** In a pod that has its ServiceAccount's token, a kubeconfig for the cluster around it. */
export function inClusterKubeconfig(): object | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env
  const [tokenFile, namespaceFile] = [`${ACCOUNT}/token`, `${ACCOUNT}/namespace`]
  if (!host || !port || !existsSync(tokenFile)) return undefined
  const name = 'in-cluster'
  const namespace = POD_NAMESPACE || (existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : '')
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`
  return {
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    clusters: [{ name, cluster: { server, 'certificate-authority': `${ACCOUNT}/ca.crt` } }],
    users: [{ name, user: { tokenFile } }],
  }
}
