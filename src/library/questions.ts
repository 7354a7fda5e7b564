import { refuseTwoClusters } from '../input/one-cluster.js'
import { asReadWith } from '../input/unread-objects.js'
import { Notes } from '../kube/notes.js'
import type { Registry } from '../kube/registry.js'
import { parseSelector } from '../kube/selectors.js'
import { InputError } from '../kube/source.js'
import { check as checkObjects } from '../questions/check/check.js'
import type { CheckResult } from '../questions/check/findings.js'
import { diff as compare } from '../questions/diff/diff.js'
import { fit as countFits } from '../questions/fit.js'
import type { DiffResult, FitResult, SimulationResult, SurviveResult, WhyResult } from '../questions/results.js'
import { applyStep, simulate as runSteps } from '../questions/simulate.js'
import { survive as runTrials } from '../questions/survive.js'
import { why as judgePods } from '../questions/why.js'
import { parseNodeTemplate } from '../simulation/node-pools/file.js'
import { withSizes } from '../simulation/scaling/steps.js'
import { inNamespace, parseScenario, type Step } from '../simulation/scenario.js'
import { asksForSizes } from '../simulation/settings.js'
import { changeDocuments, clusterOf, inputsOf, registryOf, statedFeatures } from './inputs.js'
import { CHECK, checkOptions, DIFF, FIT, PLAN, SIMULATE, SURVIVE, WHY } from './option-schemas.js'
import type {
  CheckOptions,
  DiffOptions,
  FitOptions,
  PlanOptions,
  RunOptions,
  SimulateOptions,
  SurviveOptions,
  WhyOptions,
} from './options.js'
import { documentOf, plainResult } from './plain.js'

function run(options: RunOptions, stepsFor: (registry: Registry) => readonly Step[]): SimulationResult {
  const { fixes, trials } = options
  const inputs = inputsOf(options)
  const steps = stepsFor(inputs.registry)
  const first = withSizes(applyStep(inputs.changes, inputs.pruned), inputs.settings, steps.length > 0)
  return plainResult(runSteps({ ...inputs, fixes, trials, steps: [...first, ...steps] }).result)
}

/** Where each pod lands if these objects are applied, what stays Pending, and whether rollouts finish. */
export function plan(options: PlanOptions): SimulationResult {
  checkOptions('plan', options, PLAN)
  if (!options.changes && !asksForSizes(options))
    throw new InputError('expected a list of Kubernetes objects, found nothing', { file: 'plan()' }, ['changes'])
  return run(options, () => [])
}

/** What happens, second by second, after these taints, drains, failures and changes. */
export function simulate(options: SimulateOptions): SimulationResult {
  checkOptions('simulate', options, SIMULATE)
  return run(options, (registry) =>
    parseScenario(documentOf({ steps: options.steps }, 'simulate()'), registry, options.namespace),
  )
}

/** Why a pod is Pending, or why it would go to that node, and the smallest fix. Each pod is judged alone. */
export function why(options: WhyOptions): WhyResult {
  checkOptions('why', options, WHY)
  const { names, namespace, selector, allNamespaces, fixes } = options
  return plainResult(judgePods({ ...inputsOf(options), names, namespace, selector, allNamespaces, fixes }).result)
}

/** What has changed between two readings of a cluster, which pods became Pending, and the changes that did it. */
export function diff(options: DiffOptions): DiffResult {
  checkOptions('diff', options, DIFF)
  const { namespace, allow, failOn, snapshotKey, schedulerConfig } = options
  const read = (option: 'before' | 'after', registry: Registry) => {
    const notes = new Notes()
    return { ...clusterOf(options[option], notes, snapshotKey, registry, option), notes }
  }
  const earlier = read('before', registryOf(options))
  const later = read('after', earlier.registry)
  const { registry } = later
  const [before, after] = [asReadWith(registry, earlier), asReadWith(registry, later)]
  refuseTwoClusters(before.cluster, after.cluster)
  const settings = {
    ...statedFeatures(options),
    schedulerConfig: schedulerConfig && documentOf(schedulerConfig, 'schedulerConfig'),
  }
  const selector = options.selector === undefined ? undefined : parseSelector(options.selector)
  const policy = { allow, failOn }
  return plainResult(compare({ registry, before, after, settings, policy, namespace, selector }).result)
}

/** Applies `changes`, lets the cluster settle, and then loses each node, zone or device pool in turn. */
export function survive(options: SurviveOptions): SurviveResult {
  checkOptions('survive', options, SURVIVE)
  const { each, by, namespace, onlyNamespace, selector, ignore, fixes } = options
  return plainResult(
    runTrials({ ...inputsOf(options), each, by, namespace, onlyNamespace, selector, ignore, fixes }).result,
  )
}

/** How many more replicas of the one workload in `changes` fit, or with `addNode` how many nodes must be added. */
export function fit(options: FitOptions): FitResult {
  checkOptions('fit', options, FIT)
  const { max, addNode: node } = options
  const addNode = typeof node === 'object' ? parseNodeTemplate(documentOf(node, 'addNode'), 'node') : node
  const workload = options.workload && inNamespace(options.workload, options.namespace)
  return plainResult(countFits({ ...inputsOf(options), workload, max, addNode }).result)
}

/** Finds what the API server would refuse in these objects' placement rules, and warns of likely mistakes. */
export function check(options: CheckOptions): CheckResult {
  checkOptions('check', options, CHECK)
  const { namespace, disable, allow, failOn, snapshotKey } = options
  const notes = new Notes()
  if (!options.changes && !options.cluster)
    throw new InputError('expected a list of Kubernetes objects, found nothing', { file: 'check()' }, ['changes'])
  const documents = options.changes ? changeDocuments(options.changes) : []
  const stated = registryOf(options)
  const {
    entries: cluster,
    provenance,
    registry = stated,
  } = options.cluster ? clusterOf(options.cluster, notes, snapshotKey, stated) : {}
  return plainResult(
    checkObjects(
      {
        registry,
        documents,
        cluster,
        provenance,
        namespace,
        disable,
        policy: { allow, failOn },
        ...statedFeatures(options),
      },
      notes,
    ),
  )
}
