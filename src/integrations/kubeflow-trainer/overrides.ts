import type { PodTemplate } from '../../kube/objects/pod.js'
import { overlay } from '../../kube/overlay.js'
import type { FieldPath } from '../../kube/source.js'
import type { TrainJobObject } from './objects.js'

/** A TrainJob's change to the pod template of one of its runtime's replicated jobs. */
export interface Override {
  readonly replicatedJob: string | undefined
  readonly template: PodTemplate
  /** Where the TrainJob names the replicated job. */
  readonly namedAt: FieldPath
  /** Where it has `template`, if it has that in the form of one. */
  readonly path?: FieldPath
}

/** In the order in which they are laid over the runtime's templates. */
export function overridesOf({ spec }: TrainJobObject): Override[] {
  const { podSpecOverrides = [], podTemplateOverrides = [], runtimePatches = [] } = spec
  const targeting = (at: FieldPath, targets: { name?: string }[] = []) =>
    targets.map(({ name }, position) => ({ replicatedJob: name, namedAt: [...at, 'targetJobs', position, 'name'] }))
  return [
    ...podSpecOverrides.flatMap(({ targetJobs, ...podSpec }, position) =>
      targeting(['spec', 'podSpecOverrides', position], targetJobs).map((each) => ({
        ...each,
        template: { spec: podSpec },
      })),
    ),
    ...podTemplateOverrides.flatMap(({ targetJobs, ...template }, position) => {
      const path = ['spec', 'podTemplateOverrides', position]
      return targeting(path, targetJobs).map((each) => ({ ...each, template, path }))
    }),
    ...runtimePatches.flatMap(({ trainingRuntimeSpec }, patch) =>
      (trainingRuntimeSpec?.template?.spec?.replicatedJobs ?? []).map(({ name, template }, position) => {
        const at = [
          'spec',
          'runtimePatches',
          patch,
          'trainingRuntimeSpec',
          'template',
          'spec',
          'replicatedJobs',
          position,
        ]
        const path = [...at, 'template', 'spec', 'template']
        return { replicatedJob: name, namedAt: [...at, 'name'], template: template?.spec?.template ?? {}, path }
      }),
    ),
  ]
}

/** A strategic merge patch: unlike most operators' overlays, it merges the parts of an affinity too. */
export function withOverride(template: PodTemplate, override: PodTemplate): PodTemplate {
  const merged = overlay(template, override) as PodTemplate
  const affinity = overlay(template.spec?.affinity, override.spec?.affinity) as NonNullable<
    PodTemplate['spec']
  >['affinity']
  return { ...merged, spec: { ...merged.spec, affinity } }
}
