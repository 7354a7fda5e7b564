// What may be repeated of the words of kubectl and the server, since both may echo a credential.
import { MASK, maskedCredentials } from '../../kube/masking.js'
import { InputError } from '../../kube/source.js'
import type { Target } from './kubeconfig.js'

const PASSWORD_IN_URL = /(?<=\/\/)[^/\s]*(?=@)/g
/** The parser's complaint may quote what a plugin printed. */
const PLUGIN_OUTPUT = /(?<=getting credentials: decoding stdout).*/s
const RBAC_REFUSAL = /^[\w.-]+ is forbidden: User "[^"]*" cannot list resource "[\w-]+" in API group "[\w.-]*"/

export function withoutCredentials(text: string, { user }: Target): string {
  const { token = '', username, password = '', 'auth-provider': provider } = user
  const basic = password && Buffer.from(`${username}:${password}`).toString('base64')
  const ofProvider = Object.values(provider?.config ?? {}).map((value) => value ?? '')
  const masked = maskedCredentials(text, [token, basic, password, ...ofProvider])
  return masked.replace(PASSWORD_IN_URL, MASK).replace(PLUGIN_OUTPUT, '')
}

/** A token that only kubectl knows cannot be masked, so with such a login only RBAC's own sentence is quoted. */
export function quotable(serverMessage: string, { user }: Target): string | undefined {
  return user.exec || user.tokenFile || user['auth-provider'] ? RBAC_REFUSAL.exec(serverMessage)?.[0] : serverMessage
}

export function cannotRead(target: Target, problem: string): InputError {
  const [server, reason] = [target.server, problem].map((text) => withoutCredentials(text, target))
  const oneLine = reason?.trim().replace(/\s*\n\s*/g, ' ')
  return new InputError(`cannot read the cluster of context "${target.context}" at ${server}: ${oneLine}`)
}
