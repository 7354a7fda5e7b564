import type { FindingCode } from '../../kube/codes.js'
import type { Entry } from '../../kube/kinds.js'
import { Notes } from '../../kube/notes.js'
import { check } from '../check/check.js'
import type { Inputs } from '../setup.js'
import type { Raised } from './verdict.js'

/** Under `--fail-on warning`, what `check` would warn of in the applied objects. */
export function warningsOn({ registry, cluster, policy }: Inputs, applied: readonly Entry[]): Raised<FindingCode>[] {
  if (!policy?.failOn?.includes('warning')) return []
  const documents = applied.flatMap(({ origin, object }) => {
    // The decoded metadata has the namespace that the object was given.
    const { metadata } = object
    return origin ? { value: { ...origin.written, metadata }, source: origin.source } : []
  })
  return check({ registry, documents, cluster }, new Notes())
    .findings.filter(({ severity }) => severity === 'warning')
    .map(({ code, field, message, namespace, name }) => ({
      code: 'warning',
      message: `${field && `${field}: `}${message} [${code}]`,
      subject: { namespace: namespace ?? undefined, name },
    }))
}
