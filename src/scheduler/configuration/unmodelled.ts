import type { Caveat } from '../../kube/notes.js'
import type { Profile } from '../profile.js'
import { EXTENSION_POINTS } from './plugin-sets.js'
import type { Extender, WrittenProfile } from './schema.js'

const SCORING_POINTS = ['preScore', 'score']
const ADVICE = 'Try the change on a test cluster.'

/** Caveats for what a profile uses and stowage cannot run: extenders, and plugins that Kubernetes lacks. */
export function unmodelledIn(
  name: string,
  { plugins = {} }: WrittenProfile,
  extenders: readonly Extender[],
): Pick<Profile, 'unknownFilters' | 'unknownScores'> {
  const unknown = Object.entries(plugins).flatMap(([point, { enabled = [] } = {}]) =>
    enabled
      .filter((plugin) => !EXTENSION_POINTS.has(plugin.name))
      .map((plugin) => {
        const message = `Profile ${name} runs the plugin ${plugin.name}, which stowage cannot. ${ADVICE}`
        return { scores: SCORING_POINTS.includes(point), caveat: { code: 'unknown-plugin', message } as const }
      }),
  )
  const extenderThat = (does: string): Caveat => ({
    code: 'scheduler-extender',
    message: `The scheduler has an extender that ${does}, and stowage does not call it. ${ADVICE}`,
  })
  const filtering = extenders.filter(({ filterVerb, preemptVerb, bindVerb }) => filterVerb || preemptVerb || bindVerb)
  return {
    unknownFilters: [
      ...unknown.flatMap(({ scores, caveat }) => (scores ? [] : caveat)),
      ...filtering.map(({ managedResources }) => ({
        ...extenderThat('may rule out nodes'),
        resources: managedResources?.length ? managedResources.map((resource) => resource.name) : undefined,
      })),
    ],
    unknownScores: extenders.some(({ prioritizeVerb }) => prioritizeVerb)
      ? extenderThat('prefers some nodes')
      : unknown.find(({ scores }) => scores)?.caveat,
  }
}
