import { Coverage } from '../../cluster/coverage.js'
import { merged } from '../../kube/apply/merged-entry.js'
import { own } from '../../kube/collections.js'
import { decodeApplied } from '../../kube/decode.js'
import type { Features } from '../../kube/features.js'
import { findFeatures, type StatedFeatures } from '../../kube/find-features.js'
import type { ApiKind, Entry } from '../../kube/kinds.js'
import { withoutNeverApplied } from '../../kube/never-applied.js'
import type { Notes } from '../../kube/notes.js'
import type { Provenance } from '../../kube/provenance.js'
import { WRITTEN_BY_HAND } from '../../kube/provenance.js'
import type { Registry } from '../../kube/registry.js'
import { valueAt } from '../../kube/shape-check.js'
import { type Document, type FieldPath, formatPath, InputError, isWithin, lineAt } from '../../kube/source.js'
import { didYouMean } from '../../kube/suggest.js'
import { type Refusal, updateRefusals, validate, validateForm } from '../../kube/validation/validate.js'
import { describeValue } from '../../kube/wording.js'
import type { Policy } from '../verdict/verdict.js'
import { about } from '../verdict/verdict.js'
import { DISABLE_ANNOTATION, type Finding, WARNINGS, type Warning } from './findings.js'
import { KnownObjects } from './known-objects.js'
import { caveatsOn, NO_NODES } from './unchecked.js'
import { warningsAbout } from './warnings.js'
import { podsRefusedFor } from './workload-warnings.js'

/** The inputs of `check`. */
export interface CheckOptions extends StatedFeatures {
  registry: Registry
  /** The objects to check. With none, the question is about the cluster's running pods. */
  documents: readonly Document[]
  /** The cluster as it is. With it, labels, taints and immutable fields are looked up, and running pods are checked. */
  cluster?: readonly Entry[]
  provenance?: Provenance
  /** The namespace for objects that name none. */
  namespace?: string
  /** Checks only the running pods of this namespace. */
  onlyNamespace?: string
  /** Codes of warnings to leave out. */
  disable?: readonly string[]
  policy?: Policy
}

/** An error or warning about one field, before its object and file are added to make a `Finding`. */
type Remark = Refusal & Pick<Finding, 'code'>

const WARNING_CODES = Object.keys(WARNINGS)

function unknownCode(code: string): string | undefined {
  if (WARNING_CODES.includes(code)) return undefined
  const advice = didYouMean(code, WARNING_CODES) || `; the codes are ${WARNING_CODES.join(', ')}`
  return `${describeValue(code)} is no warning code${advice}`
}

function textAt({ value }: Document, ...path: FieldPath): string {
  const found = valueAt(value, path)
  return typeof found === 'object' || found === undefined ? '' : String(found)
}

function kindOf(document: Document, registry: Registry): ApiKind {
  return registry.find({ apiVersion: textAt(document, 'apiVersion'), kind: textAt(document, 'kind') })
}

function tryDecoding(document: Document, registry: Registry, namespace: string): Entry | InputError {
  try {
    return decodeApplied(document, registry, namespace)
  } catch (error) {
    if (error instanceof InputError) return error
    throw error
  }
}

/** The errors of an object that does not decode. Decoding stops at the first, so its layout is checked for the rest. */
function undecodable(
  document: Document,
  definition: ApiKind,
  { path, problem }: InputError,
  features: Features,
): Remark[] {
  const { refusals } = validateForm(document.value, definition, features)
  if (!refusals.some((refusal) => isWithin(path, refusal.path))) refusals.push({ path, message: problem })
  return refusals.map((refusal) => ({ ...refusal, code: 'refused' }))
}

/** Whether a warning is about a refused toleration, term or constraint, which has to be rewritten anyway. */
function isAboutRefused({ path }: Warning, refusals: readonly Refusal[]): boolean {
  const item = path.slice(0, path.findLastIndex((step) => typeof step === 'number') + 1)
  return refusals.some((refusal) => isWithin(refusal.path, item.length > 0 ? item : path))
}

function disabledOn({ object, origin }: Entry, notes: Notes): string[] {
  const codes = own(object.metadata.annotations, DISABLE_ANNOTATION)?.match(/[^\s,]+/g) ?? []
  for (const problem of codes.map(unknownCode)) {
    if (problem) notes.add('unknown-warning-code', `${origin?.source.file}: in ${DISABLE_ANNOTATION}, ${problem}`)
  }
  return codes
}

function remarksOn(entry: Entry, known: KnownObjects, disabled: readonly string[]): Remark[] {
  const { refusals, tooNew, dropped, ofPods } = validate(entry, known.features)
  const stored = known.stored(entry)
  const warnings: Warning[] = [
    ...tooNew.map((each): Warning => ({ ...each, code: 'needs-later-release' })),
    ...ofPods.map(podsRefusedFor),
    ...dropped.map((each): Warning => ({ ...each, code: 'dropped-field' })),
    ...[...warningsAbout(entry, known)].filter(
      (warning) =>
        !isAboutRefused(warning, [...refusals, ...ofPods]) && !dropped.some(({ path }) => isWithin(warning.path, path)),
    ),
  ]
  return [
    ...refusals.map((each): Remark => ({ ...each, code: 'refused' })),
    ...(stored ? updateRefusals(stored, merged(entry, stored).entry) : []).map(
      (each): Remark => ({ ...each, code: 'immutable-field' }),
    ),
    ...warnings.filter(({ code }) => !disabled.includes(code)),
  ]
}

function findingsOf(
  document: Document,
  { namespaced, isUnknown }: ApiKind,
  remarks: readonly Remark[],
  defaultNamespace: string,
): Finding[] {
  const { source } = document
  const kind = textAt(document, 'kind')
  const namespace = textAt(document, 'metadata', 'namespace')
  return remarks
    .map(
      ({ code, path, message }): Finding => ({
        severity: WARNING_CODES.includes(code) ? 'warning' : 'error',
        code,
        kind,
        namespace: (namespaced && (namespace || (!isUnknown && defaultNamespace))) || null,
        name: textAt(document, 'metadata', 'name') || textAt(document, 'metadata', 'generateName'),
        field: formatPath(path),
        message,
        file: source.file,
        line: lineAt(source, path) ?? null,
        ...(source.template && { template: source.template }),
      }),
    )
    .sort((a, b) => (a.line ?? 0) - (b.line ?? 0))
}

/** Finds what the API server would refuse in these objects' placement rules, and warns of likely mistakes. */
export function checkObjects(options: CheckOptions, notes: Notes) {
  const { registry, cluster, namespace = 'default', disable = [] } = options
  const problem = disable.map(unknownCode).find(Boolean)
  if (problem) throw new InputError(problem)

  const entries = withoutNeverApplied(options.documents, notes).map((document) => ({
    document,
    decoded: tryDecoding(document, registry, namespace),
  }))
  const applied = entries.flatMap(({ decoded }) => (decoded instanceof InputError ? [] : [decoded]))
  const features = findFeatures(cluster ?? [], options, notes, options.provenance)
  const known = new KnownObjects(applied, cluster ?? [], features)
  if (cluster && !known.knowsNodes) notes.add(NO_NODES.code, NO_NODES.message)
  const { policy } = options
  const coverage = new Coverage(registry, options.provenance ?? WRITTEN_BY_HAND)
  const doubts = [
    ...(cluster && !known.knowsNodes && policy?.failOn?.includes('warning') ? [NO_NODES] : []),
    ...applied.flatMap((entry) => about(entry.object.metadata, caveatsOn(entry, known, { coverage, registry }))),
  ]

  const findings = entries.flatMap(({ document, decoded }) => {
    const remarks =
      decoded instanceof InputError
        ? undecodable(document, kindOf(document, registry), decoded, features)
        : remarksOn(decoded, known, [...disable, ...disabledOn(decoded, notes)])
    return remarks.length > 0 ? findingsOf(document, kindOf(document, registry), remarks, namespace) : []
  })
  return { objects: entries.length, findings, doubts }
}
