import type { FindingCode } from '../../kube/codes.js'
import type { Entry } from '../../kube/kinds.js'
import { Notes } from '../../kube/notes.js'
import { checkObjects } from '../check/objects.js'
import type { Inputs } from '../setup.js'
import type { RunWarning } from './run-warnings.js'
import type { Raised } from './verdict.js'

/** Under `--fail-on warning`, what `check` would warn of in the applied objects, and the run's other warnings. */
export function warningsOn(
  { registry, cluster, provenance, settings, policy }: Inputs,
  applied: readonly Entry[],
  ofRun: readonly RunWarning[] = [],
): Raised<FindingCode>[] {
  if (!policy?.failOn?.includes('warning')) return []
  const documents = applied.flatMap(({ origin, object }) => {
    // The decoded metadata has the namespace that the object was given.
    const { metadata } = object
    return origin ? { value: { ...origin.written, metadata }, source: origin.source } : []
  })
  const { kubeVersion, featureGates } = settings ?? {}
  const checked = checkObjects(
    { registry, documents, cluster, provenance, kubeVersion, featureGates },
    new Notes(),
  ).findings.filter(({ severity }) => severity === 'warning')
  const isChecked = ({ code, budget }: RunWarning) =>
    checked.some((each) => each.code === code && each.name === budget?.name && each.namespace === budget.namespace)
  const others = ofRun
    .filter((warning) => !isChecked(warning))
    .map(
      ({ code, message, subject }): Raised<FindingCode> => ({
        code: 'warning',
        message: `${message} [${code}]`,
        subject,
      }),
    )
  const ofObjects = checked.map(
    ({ code, field, message, namespace, name }): Raised<FindingCode> => ({
      code: 'warning',
      message: `${field && `${field}: `}${message} [${code}]`,
      subject: { namespace: namespace ?? undefined, name },
    }),
  )
  return [...ofObjects, ...others]
}
