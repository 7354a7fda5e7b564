import type { Notes } from '../../kube/notes.js'
import { isAllowed, type Policy, verdictOf } from '../verdict/verdict.js'
import { type CheckResult, CODES_OF_RULES, type Finding } from './findings.js'
import { type CheckOptions, checkObjects } from './objects.js'
import { checkRunningPods } from './running-pods.js'
import { NO_NODES } from './unchecked.js'

function checkCluster(options: CheckOptions, notes: Notes) {
  const { registry, cluster, provenance, kubeVersion, featureGates, onlyNamespace, disable = [] } = options
  if (!cluster || Object.values(CODES_OF_RULES).every((code) => disable.includes(code))) return undefined
  if (!cluster.some(({ kind }) => kind === 'Node')) return { pods: 0, findings: [], doubts: [NO_NODES] }
  const asked = options.documents.length === 0 ? 'alone' : 'besideObjects'
  const settings = { kubeVersion, featureGates }
  return checkRunningPods({ registry, cluster, provenance, settings, onlyNamespace, disable, asked }, notes)
}

/**
 * Finds what the API server would refuse in these objects' placement rules, and warns of likely mistakes. With a
 * cluster, it also warns of running pods that break their own rules. Those bear on the verdict only without objects.
 */
export function check(options: CheckOptions, notes: Notes): CheckResult {
  const { policy, documents } = options
  const ofObjects = checkObjects(options, notes)
  const ofCluster = checkCluster(options, notes)
  const isAboutCluster = documents.length === 0
  const running = ofCluster?.findings ?? []
  const findings = [
    ...ofObjects.findings,
    ...(isAboutCluster ? running : running.map((finding): Finding => ({ ...finding, preexisting: true }))),
  ]
  for (const finding of findings) {
    const code = finding.severity === 'warning' ? 'warning' : finding.code === 'refused' ? 'refused' : 'immutable-field'
    if (isAllowed(code, policy)) finding.allowed = true
  }
  const doubts = [...ofObjects.doubts, ...(isAboutCluster ? (ofCluster?.doubts ?? []) : [])]
  const verdict = verdictOf({ findings: [], doubts }, policy, notes)
  return {
    ok: verdict.ok && !findings.some((finding) => failsCheck(finding, policy)),
    objects: ofObjects.objects,
    ...(ofCluster && { runningPods: ofCluster.pods }),
    findings,
    doubts: verdict.doubts,
    notes: notes.list(),
  }
}

export function failsCheck({ severity, allowed, preexisting }: Finding, { failOn = [] }: Policy = {}): boolean {
  return !allowed && !preexisting && (severity === 'error' || failOn.includes('warning'))
}
