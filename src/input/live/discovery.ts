import type { ApiKind } from '../../kube/kinds.js'
import { fieldsWith, list, text } from '../../kube/objects/fields.js'
import type { ApiClient } from './api-client.js'

/** Where a server keeps the objects of a kind. */
export interface Collection {
  readonly kind: ApiKind
  readonly apiVersion: string
}

const groupList = fieldsWith(
  { groups: list(fieldsWith({ name: text, versions: list(fieldsWith({ version: text }, {})) }, {})) },
  {},
)
const resourceList = fieldsWith({ resources: list(fieldsWith({ name: text }, {})) }, {})

async function resourcesOf(client: ApiClient, apiVersion: string): Promise<string[]> {
  const answer = await client.get(`/apis/${apiVersion}`)
  if (answer.status === 404) return []
  const { data } = resourceList.safeParse(answer.body)
  if (!data) throw client.refusal(`the resources of ${apiVersion}`, answer)
  return data.resources.map(({ name }) => name)
}

/** Each kind that the server has, in the version that it prefers. Kinds of one group can differ in that. */
export async function discover(client: ApiClient, kinds: readonly ApiKind[]): Promise<Collection[]> {
  const answer = await client.get('/apis')
  const { data } = groupList.safeParse(answer.body)
  if (!data) throw client.refusal('its API groups', answer)

  const versions = data.groups
    .filter(({ name }) => kinds.some((kind) => kind.group === name))
    .flatMap(({ name, versions }) =>
      versions.map(({ version }) => ({ group: name, apiVersion: `${name}/${encodeURIComponent(version)}` })),
    )
  const served = await Promise.all(
    versions.map(async (version) => ({ ...version, resources: await resourcesOf(client, version.apiVersion) })),
  )
  return kinds.flatMap((kind) => {
    const { group, plural } = kind
    if (group === '') return [{ kind, apiVersion: 'v1' }]
    const best = served.find((version) => version.group === group && version.resources.includes(plural))
    return best ? [{ kind, apiVersion: best.apiVersion }] : []
  })
}
