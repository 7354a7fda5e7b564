// The format of a `--kinds` file. docs/declaring-kinds.md describes it.
import * as z from 'zod/mini'
import { KINDS_FILE_VERSION } from '../../kube/kinds-file.js'
import { LOST_PODS } from '../../simulation/operators/pod-set.js'

/** The fields of a pod's spec that an object may keep apart from a template. */
export const SPEC_FIELDS = [
  ...(['nodeSelector', 'affinity', 'tolerations', 'topologySpreadConstraints', 'priorityClassName'] as const),
  ...(['schedulerName', 'runtimeClassName', 'serviceAccountName', 'terminationGracePeriodSeconds'] as const),
  ...(['hostNetwork', 'containers', 'initContainers', 'volumes'] as const),
] as const
export const CONTAINER_FIELDS = ['resources', 'image'] as const

const PATH = 'a path such as spec.worker.replicas, without [ ]'
const NUMBER = 'a whole number, a path, or {path, default}'
const LIMIT = 'a whole number, a percentage, a path, or {path, default}'

function about<S extends z.ZodMiniType>(description: string, schema: S): S {
  z.globalRegistry.add(schema, { description })
  return schema
}

const optional = <S extends z.ZodMiniType>(description: string, schema: S) => about(description, z.optional(schema))
const matching = (pattern: RegExp, expected: string) => z.string(expected).check(z.regex(pattern, expected))
const some = <S extends z.ZodMiniType>(item: S, what: string) =>
  z.array(item).check(z.minLength(1, `at least one ${what}`))

function podSetSchema(path: z.ZodMiniString) {
  const whole = z.int(NUMBER).check(z.gte(0, 'a whole number from 0'))
  const number = z.union([whole, path, z.strictObject({ path, default: whole })], NUMBER)
  const amount = z.union([whole, matching(/^\d+%$/, LIMIT)], LIMIT)
  const limit = z.optional(z.union([amount, path, z.strictObject({ path, default: amount })], LIMIT))
  const names = [...SPEC_FIELDS, ...CONTAINER_FIELDS, 'labels' as const]
  const paths = Object.fromEntries(names.map((name) => [name, z.optional(path)]))
  const setName = matching(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, 'a name in lower case, such as worker')
  const pattern = matching(/^([a-z0-9.-]|\$\(\w*\))+$/, 'a name such as $(name)-$(set)')
  return z.strictObject({
    name: optional("The set's name, which patterns have as $(set). Needed if the kind has several sets.", setName),
    list: optional('A list with a set for each item. Paths that start with "item" lead into the item.', path),
    map: optional('The same for a map. Each key is the name of its set.', path),
    nameFrom: optional("With list: where an item has its set's name. By default that is its position.", path),
    optional: optional('Whether an object may lack this set.', z.boolean()),
    template: optional('Where the pod template is: a map with metadata and spec.', path),
    podSpec: optional("In place of template: where a pod's spec is, a map with containers.", path),
    fields: optional(
      'Where single fields of the pod are. They replace those of the template.',
      z.strictObject(paths as Record<(typeof names)[number], z.ZodMiniOptional<typeof path>>),
    ),
    container: optional('The container that gets fields.resources and fields.image. By default the first.', setName),
    defaults: optional(
      'A pod template with what the operator fills in. Its text may have patterns.',
      z.looseObject({}),
    ),
    count: about(
      'The number of pods, or a list of numbers that are multiplied.',
      z.union([number, some(number, 'number')], `${NUMBER}, or a list of those to multiply`),
    ),
    labels: optional(
      "The labels that the operator gives the set's pods, as patterns.",
      z.record(z.string(), z.string()),
    ),
    claimTemplates: optional('Where a list of templates is from which each pod gets claims of its own.', path),
    lostPods: optional('How a lost pod returns. Needed unless the set has "through".', z.enum(LOST_PODS)),
    podName: optional("A pattern for a pod's name, with $(index). By default $(name)-$(set)-$(index).", pattern),
    firstIndex: optional('The index of the first pod. By default 0.', number),
    through: optional(
      'The workload through which the operator makes the pods, and a pattern for its name.',
      z.strictObject({ kind: z.enum(['Deployment', 'StatefulSet', 'Job']), name: z.optional(pattern) }),
    ),
    ordered: optional('Whether each new pod waits until the others are Ready.', z.boolean()),
    after: optional('The sets whose pods must be Ready before this one makes its first.', z.array(setName)),
    update: optional(
      'The limits of a rolling update, or on-delete if running pods keep their template.',
      z.union(
        [z.literal('on-delete'), z.strictObject({ maxSurge: limit, maxUnavailable: limit, partition: limit })],
        'on-delete, or a map with maxSurge, maxUnavailable or partition',
      ),
    ),
  })
}

function fileSchema() {
  const path = matching(/^\.?[A-Za-z_][\w-]*(\.[\w-]+)*$/, PATH)
  const resource = matching(/^[a-z][a-z0-9-]*$/, 'a name in lower case')
  const kind = z.strictObject({
    apiVersion: about(
      'The API group and a version. Objects of the other versions are read alike.',
      matching(
        /^[a-z0-9-]+(\.[a-z0-9-]+)+\/[a-z0-9]+$/,
        "a custom resource's group and version, such as example.com/v1",
      ),
    ),
    kind: matching(/^[A-Za-z][A-Za-z0-9-]*$/, 'a kind such as WorkerPool'),
    plural: optional("The resource's name. A live cluster tells it.", resource),
    shortNames: z.optional(z.array(resource)),
    scale: optional('The field behind the scale subresource, if the kind has one.', path),
    suspend: optional('A field that stops all pods if it is true.', path),
    batch: optional('Whether the pods run to completion, and serve no requests.', z.boolean()),
    finished: optional(
      'When an object wants no more pods: a field has one of these values, or one of these conditions is True.',
      z.union(
        [
          z.strictObject({ path, values: some(z.string(), 'value') }),
          z.strictObject({ conditions: some(z.string(), 'type') }),
        ],
        '{path, values} or {conditions}',
      ),
    ),
    podSets: about('The groups of equal pods that an object asks for.', some(podSetSchema(path), 'pod set')),
  })
  return z.strictObject({
    $schema: z.optional(z.string()),
    version: z.literal(
      KINDS_FILE_VERSION,
      `${KINDS_FILE_VERSION}, the only version that this release of stowage reads`,
    ),
    kinds: some(kind, 'kind'),
  })
}

/** The schema of a `--kinds` file. It is built on first use, since most runs have none. */
export const kindsFile = z.lazy(fileSchema)

/** A custom kind that makes pods: one of the `kinds` of a `--kinds` file. */
export type KindDeclaration = z.infer<typeof kindsFile>['kinds'][number]

/** Where a kind's objects keep the template and the count of some equal pods, and how a lost one returns. */
export type PodSetDeclaration = KindDeclaration['podSets'][number]
