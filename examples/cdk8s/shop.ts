import { ApiObject, Chart } from 'cdk8s'
import type { Construct } from 'constructs'

export interface ShopProps {
  /** `DoNotSchedule` keeps the zones even at any cost, and `ScheduleAnyway` only while that is possible. */
  whenUneven: 'DoNotSchedule' | 'ScheduleAnyway'
}

export class Shop extends Chart {
  constructor(scope: Construct, id: string, { whenUneven }: ShopProps) {
    super(scope, id, { namespace: 'shop' })
    const labels = { app: 'web' }
    new ApiObject(this, 'web', {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'web' },
      spec: {
        replicas: 6,
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: {
            containers: [{ name: 'web', image: 'shop/web:1.0', resources: { requests: { cpu: '1', memory: '1Gi' } } }],
            topologySpreadConstraints: [
              {
                topologyKey: 'topology.kubernetes.io/zone',
                maxSkew: 1,
                whenUnsatisfiable: whenUneven,
                labelSelector: { matchLabels: labels },
              },
            ],
          },
        },
      },
    })
  }
}
