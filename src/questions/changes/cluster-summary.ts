import type { Cluster } from '../../cluster/cluster.js'
import { formatKubeVersion } from '../../kube/kube-version.js'
import { timestampOf } from '../../kube/time.js'
import type { ClusterSummary } from '../results.js'

/** Says which cluster an answer is about. It has to be made on loading, before the clock is set or a pod is made. */
export class LoadedCluster {
  readonly summary: ClusterSummary

  constructor({ coverage, nodesByName, podsByKey, now, features }: Cluster) {
    const { context, clusterName, source, takenAt } = coverage.provenance
    this.summary = {
      context,
      name: clusterName,
      kubeVersion: features.version && formatKubeVersion(features.version),
      nodes: nodesByName.size,
      pods: podsByKey.size,
      // A snapshot of a dump was taken later than the dump.
      takenAt: source === 'live' ? takenAt : undefined,
      newestTimestamp: now > 0 ? timestampOf(now) : undefined,
    }
  }
}
