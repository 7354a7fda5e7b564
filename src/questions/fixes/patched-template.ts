import type { PodShape } from '../../cluster/pod-shape.js'
import { firstItemStep, type PodFieldPath } from '../../kube/pod-field-paths.js'
import { valueAt } from '../../kube/shape-check.js'
import { type FieldPath, formatPath } from '../../kube/source.js'
import { isPartOf } from '../../kube/template.js'
import type { Edit } from './edits.js'
import { type FixChange, withheld } from './fix-change.js'
import type { PatchedObject } from './patched-object.js'
import { type PatchedPodSet, patchedPodSetsOf, podSetsWith } from './patched-pod-sets.js'
import type { TrialContext } from './trial-context.js'

/**
 * A pod's template as its user has written it, wherever the user's objects keep its fields. Paths start at the
 * template, as in `spec.tolerations`, and a container has the position that it has in the pod. What an operator or a
 * webhook adds is not there.
 */
export class PatchedTemplate {
  readonly #podSets: readonly [PatchedPodSet, ...PatchedPodSet[]]
  readonly #shape: PodShape

  private constructor(podSets: readonly [PatchedPodSet, ...PatchedPodSet[]], shape: PodShape) {
    this.#podSets = podSets
    this.#shape = shape
  }

  /** The template from which the workload of `owner` makes such a pod, if the input has it. */
  static of(context: TrialContext, owner: PatchedObject, shape: PodShape): PatchedTemplate | undefined {
    const [first, ...others] = podSetsWith(shape, patchedPodSetsOf(context, owner))
    return first && new PatchedTemplate([first, ...others], shape)
  }

  /** A list's items are all in one place, so the list decides. */
  #placeIn({ patched, podSet }: PatchedPodSet, field: FieldPath): PodFieldPath | undefined {
    const { spec } = this.#shape
    const item = firstItemStep(spec, field)
    const outer = item < 0 ? field : field.slice(0, item)
    const place = patched.pathOfPodField(podSet, spec, outer)
    return place && { ...place, path: [...place.path, ...field.slice(outer.length)] }
  }

  #placeOf(field: FieldPath): (PatchedPodSet & PodFieldPath) | undefined {
    return this.#podSets
      .flatMap((each) => {
        const place = this.#placeIn(each, field)
        return place ? [{ ...each, ...place }] : []
      })
      .sort((a, b) => a.missing - b.missing)[0]
  }

  at<T>(...field: FieldPath): T | undefined {
    const place = this.#placeOf(field)
    return place?.patched.at<T>(...place.path)
  }

  /** Whether some object has a place for the field. */
  canSet(...field: FieldPath): boolean {
    return this.#placeOf(field) !== undefined
  }

  /** Whether the field is in an object that the user applies, of which nothing has been stripped. */
  isApplied(...field: FieldPath): boolean {
    return this.#placeOf(field)?.patched.original.entry.origin !== undefined
  }

  /** The paths of a list's items. For containers, see `containerPaths`. */
  itemsOf(...list: FieldPath): FieldPath[] {
    const place = this.#placeOf(list)
    return place?.patched.itemsOf(...place.path).map((path) => [...list, ...path.slice(-1)]) ?? []
  }

  /** The path of the item that the pod has at this position of a list, unless it was added to the template's. */
  itemAt(position: number, ...list: FieldPath): FieldPath | undefined {
    const [written, ofPod] = [this.itemsOf(...list), valueAt(this.#shape, list)]
    if (!Array.isArray(ofPod) || ofPod.length === written.length) return written[position]
    return written.find((path) => isPartOf(this.at(...path), ofPod[position]))
  }

  /** The paths of all the pod's containers. */
  get containerPaths(): FieldPath[] {
    const lists = ['initContainers', 'containers'] as const
    return lists.flatMap((list) => (this.#shape.spec[list] ?? []).map((_, position) => ['spec', list, position]))
  }

  /** The first change on this topic that has been applied already. */
  earlierChange(topic: string): FixChange | undefined {
    return this.#podSets.map(({ patched, suffix }) => patched.earlierChange(topic + suffix)).find(Boolean)
  }

  /** Builds a change that makes these edits in the object that has the first. It is withheld if that cannot have all. */
  propose(description: Omit<FixChange, 'patch'>, ...edits: Edit[]): FixChange {
    const holder = (edits[0] && this.#placeOf(edits[0].path)) ?? this.#podSets[0]
    const { patched, suffix } = holder
    const summary = description.summary + suffix
    const placed = edits.map((edit) => ({ edit, path: this.#placeIn(holder, edit.path)?.path }))
    const lost = placed.find(({ edit, path }) => !path && edit.op !== 'remove')
    if (lost)
      return withheld(
        summary,
        `a ${patched.original.entry.object.kind} cannot set its pods' ${formatPath(lost.edit.path)}`,
      )
    return patched.propose(
      { ...description, topic: description.topic + suffix, summary },
      ...placed.flatMap(({ edit, path }) => (path ? [{ ...edit, path }] : [])),
    )
  }
}
