import { delimiter, dirname } from 'node:path'
import { type ControlPlane, findProgram, type KubeObject, startControlPlane } from '../test/real/control-plane.js'

const WRITES_AT_ONCE = 16

/** A pod's token volume needs a ServiceAccount, which admission would have named. */
function asNew({ metadata, spec, ...fields }: KubeObject): KubeObject {
  const account = fields.kind === 'Pod' && { serviceAccountName: 'default' }
  return { ...fields, metadata: { ...metadata, resourceVersion: undefined }, spec: { ...Object(spec), ...account } }
}

/** A real API server that holds these objects, with its kubectl first on the PATH. The caller must `stop()` it. */
export async function startLiveCluster(objects: KubeObject[]): Promise<ControlPlane> {
  process.env.PATH = [dirname(findProgram('kubectl')), process.env.PATH].join(delimiter)
  const plane = await startControlPlane()
  for (const name of new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))) {
    await plane.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })
  }
  const queue = objects.values()
  const lanes = Array.from({ length: WRITES_AT_ONCE }, async () => {
    for (const object of queue) await plane.api.create(asNew(object))
  })
  await Promise.all(lanes)
  return plane
}
