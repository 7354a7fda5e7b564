import type { ApiKind } from '../../kube/kinds.js'
import { fieldsWith, list, text } from '../../kube/objects/fields.js'
import type { Registry } from '../../kube/registry.js'
import type { ApiClient } from './api-client.js'

/** Where a server keeps the objects of a kind. */
export interface Collection {
  readonly kind: ApiKind
  readonly apiVersion: string
  /** As the server names it, which for a declared kind need not be as guessed. */
  readonly plural: string
}

/** The kinds that a server has. */
export interface Discovery {
  readonly collections: readonly Collection[]
  /** The add-ons' kinds that it may have, in a group for which it answers with an error. */
  readonly unavailable: readonly ApiKind[]
}

const groupList = fieldsWith(
  { groups: list(fieldsWith({ name: text, versions: list(fieldsWith({ version: text }, {})) }, {})) },
  {},
)
const resourceList = fieldsWith({ resources: list(fieldsWith({ name: text }, { kind: text })) }, {})

/** A resource's name goes into a URL. That of a subresource has a slash. */
const RESOURCE_NAME = /^[a-z0-9-]+$/

/** `undefined` if the server answers with an error, and `mayFail`. */
async function resourcesOf(client: ApiClient, apiVersion: string, mayFail: boolean) {
  const answer = await client.get(`/apis/${apiVersion}`)
  if (answer.status === 404) return []
  const { data } = resourceList.safeParse(answer.body)
  if (!data && !mayFail) throw client.refusal(`the resources of ${apiVersion}`, answer)
  return data?.resources.filter(({ name }) => RESOURCE_NAME.test(name))
}

/** Each kind that the server has, in the version that it prefers. Kinds of one group can differ in that. */
export async function discover(client: ApiClient, kinds: readonly ApiKind[], registry: Registry): Promise<Discovery> {
  const answer = await client.get('/apis')
  const { data } = groupList.safeParse(answer.body)
  if (!data) throw client.refusal('its API groups', answer)

  const versions = data.groups
    .filter(({ name }) => kinds.some((kind) => kind.group === name))
    .flatMap(({ name, versions }) =>
      versions.map(({ version }) => ({ group: name, apiVersion: `${name}/${encodeURIComponent(version)}` })),
    )
  const served = await Promise.all(
    versions.map(async ({ group, apiVersion }) => {
      const isAddOn = !kinds.some((kind) => kind.group === group && registry.isBuiltIn(kind))
      return { group, apiVersion, resources: await resourcesOf(client, apiVersion, isAddOn) }
    }),
  )
  const collections = kinds.flatMap((kind): Collection[] => {
    if (kind.group === '') return [{ kind, apiVersion: 'v1', plural: kind.plural }]
    const candidates = served
      .filter(({ group }) => group === kind.group)
      .flatMap(({ apiVersion, resources = [] }) =>
        resources
          .filter((each) => (each.kind ? each.kind === kind.kind : each.name === kind.plural))
          .map(({ name }) => ({ kind, apiVersion, plural: name })),
      )
    return candidates.slice(0, 1)
  })
  const mayBeServed = (kind: ApiKind) =>
    served.some(({ group, resources }) => group === kind.group && !resources) &&
    !collections.some((each) => each.kind === kind)
  return { collections, unavailable: kinds.filter(mayBeServed) }
}
