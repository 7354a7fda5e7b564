import { own } from '../../kube/collections.js'
import { fields, flag, integer, list, text } from '../../kube/objects/fields.js'
import { declareKind } from '../../questions/declarations/compile.js'
import type { Integration, KindDefinition } from '../../questions/integration.js'
import { KnativeService } from './controller.js'
import { ANNOTATIONS, refineRevision, revisionCaveats, SERVICE_LABEL, type Service } from './revision.js'

const declared = declareKind<Service>(
  {
    apiVersion: 'serving.knative.dev/v1',
    kind: 'Service',
    shortNames: ['kservice', 'ksvc'],
    podSets: [
      {
        template: 'spec.template',
        count: 1,
        labels: { [SERVICE_LABEL]: '$(name)', 'serving.knative.dev/configuration': '$(name)' },
        through: { kind: 'Deployment' },
      },
    ],
  },
  {
    reads: () => ({
      'spec.template.spec.timeoutSeconds': integer,
      'spec.traffic': list(fields({ revisionName: text, latestRevision: flag })),
      'status.latestCreatedRevisionName': text,
    }),
    podSet: refineRevision,
  },
)

const SERVICE: KindDefinition = {
  ...declared,
  label: 'ksvc',
  addedPodLabels: /^(serving\.knative\.dev\/|app$)/,
  caveats: (object) => [...declared.gaps(object), ...revisionCaveats(object as Service)],
  // A Deployment is owned through a Revision and a Configuration, which are not read.
  whenForbidden: {
    risk: 'its Deployments are taken to stand alone',
    concerns: ({ shape }) => own(shape.labels, SERVICE_LABEL) !== undefined,
  },
  controller: (deps, entry) => new KnativeService(deps, entry, declared),
}

export const KNATIVE: Integration = { kinds: [SERVICE], annotations: ANNOTATIONS }
