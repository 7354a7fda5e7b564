// What is measured. `tally` reads the work that was done off the output, so that a quick wrong answer shows. `targets`
// are [words, holds], where `holds` gets this row's figures and those of the others, and the peer's rate if measured.
// A row is left out if the file that it `needs` is missing.
// A row with a `server` needs the Kubernetes programs, and its `args` gets that server.
import { fileURLToPath } from 'node:url'
import { arrivals } from './arrivals.js'
import { devices } from './devices.js'
import { clusterObjects } from './dump.js'
import { gangs } from './gangs.js'
import { CLI, dump, flagsFor, jsonFile, LIVED_IN, livedIn, livedInWithKarpenter, snapshot, textFile } from './inputs.js'
import { kueue } from './kueue.js'
import { crowded, mix, overfull } from './mix.js'
import { importTypeScript } from './typescript.js'

const here = (path) => fileURLToPath(new URL(path, import.meta.url))
const stowage = (...args) => [CLI, ...args, '-o', 'json']
const count = (items, test) => items.filter(test).length.toLocaleString('en')

const placed = ({ pods }) => `${count(pods, ({ node }) => node)} placed, ${count(pods, ({ node }) => !node)} Pending`
const judged = ({ pods: [pod] }) => `${pod.feasible.length.toLocaleString('en')} nodes scored`
const survived = ({ trials }) =>
  `${count(trials, Boolean)} trials, ${count(trials, (trial) => trial.survived)} survived`
const grown = (result) => `${placed(result)}, ${count(result.newNodes, Boolean)} new nodes`
const admitted = ({ workloads }) =>
  `${count(workloads, (each) => each.admitted)} admitted, ${count(workloads, ({ startsAt }) => startsAt > 0)} start later`
const shrunk = ({ removed, newNodes }) => `${count(removed, Boolean)} removed, ${count(newNodes, Boolean)} new nodes`

const under = (seconds) => [`under ${seconds} s`, (row) => row.seconds < seconds]
const lighterThan = (gigabytes) => [`under ${gigabytes} GB`, (row) => row.megabytes < gigabytes * 1000]
const within = (times, other, figure = 'seconds') => [
  `${figure === 'seconds' ? 'time' : 'memory'} within ${times} times ${other}`,
  (row, rows) => rows[other] && row[figure] <= times * rows[other][figure],
]
const outruns = (times, pods) => [
  `${times} times the peer's rate`,
  (row, _rows, peerRate) => peerRate && pods / row.seconds >= times * peerRate,
]

const plan = (name, generate) => async () => stowage('plan', ...(await flagsFor(name, generate())))

async function preemption() {
  const generated = crowded()
  const scenario = await jsonFile('preemption-steps', { steps: [{ at: 60, apply: generated.later }] })
  return stowage('simulate', ...(await flagsFor('preemption', generated)), '--scenario', scenario)
}

async function fit() {
  const containers = [{ name: 'app', image: 'app', resources: { requests: { cpu: '1', memory: '2Gi' } } }]
  const spec = { containers, tolerations: [{ key: 'pool', operator: 'Exists' }] }
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'plain' }, spec }
  return stowage('fit', ...(await flagsFor('fit', { cluster: mix().cluster, changes: [pod] })))
}

async function liveCluster() {
  const { startLiveCluster } = await importTypeScript('live-cluster.ts')
  return startLiveCluster([...clusterObjects({ nodes: 500, pods: 15_000 })])
}

/** Two rows on 500 lived-in nodes: a question without node pools, and the same with them. */
function withAndWithoutPools(name, question, tally) {
  const row = (more) => ({
    needs: LIVED_IN,
    async args() {
      const files = await livedIn(500)
      return stowage(...question(files), '-c', files.cluster, ...more(files))
    },
    tally,
    runs: 1,
  })
  const targets = [within(3, name), within(2, name, 'megabytes')]
  return { [name]: row(() => []), [`${name}-pools`]: { ...row(({ pools }) => ['--node-pools', pools]), targets } }
}

async function karpenter() {
  const { cluster, types, jobs } = await livedInWithKarpenter(100)
  return stowage('plan', '-c', cluster, '-f', jobs, '--instance-types', types)
}

async function shrinkPools() {
  const { cluster, pools } = await livedIn(1000)
  return stowage('shrink', '-c', cluster, '--node-pools', pools)
}

async function shrinkKarpenter() {
  const { cluster, types } = await livedInWithKarpenter(1000)
  return stowage('shrink', '-c', cluster, '--instance-types', types)
}

function replayRow(system, ...nodeFlags) {
  const name = `arrivals-${system}`
  async function args() {
    const { cluster, csv } = arrivals({ system })
    const files = ['-c', await jsonFile(name, cluster), '--arrivals', await textFile(`${name}.csv`, csv)]
    return [...nodeFlags, ...stowage('simulate', ...files)]
  }
  const tally = ({ total }) =>
    `${total.started.toLocaleString('en')} started, ${total.waited.toLocaleString('en')} waited`
  return { args, tally, runs: 1, targets: [under(60)] }
}

const EXAMPLE = here('../examples/deadlocked-rollout')

export const ROWS = {
  tenth: { args: plan('tenth', () => mix({ nodeCount: 500, pods: 15_000 })), tally: placed },
  plan: {
    args: plan('plan', mix),
    tally: placed,
    targets: [outruns(200, 150_000), lighterThan(1), within(20, 'tenth'), within(10, 'tenth', 'megabytes')],
  },
  distinct: {
    args: plan('distinct', () => mix({ pods: 20_000, replicasOf: () => 1 })),
    tally: placed,
    targets: [outruns(20, 20_000)],
  },
  overfull: { args: plan('overfull', overfull), tally: placed, targets: [within(3, 'plan')] },
  preemption: {
    args: preemption,
    tally: ({ events }) => `${count(events, ({ type }) => type === 'Preempted')} preempted`,
    targets: [within(3, 'plan')],
  },
  devices: { args: plan('devices', devices), tally: placed, targets: [under(3)] },
  gangs: { args: plan('gangs', gangs), tally: placed, targets: [under(3)] },
  kueue: { args: plan('kueue', kueue), tally: admitted, targets: [under(5)] },
  'kueue-start-times': {
    args: plan('kueue-start-times', () => kueue({ haveDurations: true })),
    tally: admitted,
    targets: [within(2, 'kueue')],
  },
  replay: replayRow('none'),
  // It runs out of memory if it keeps what has gone.
  'replay-small-heap': { ...replayRow('none', '--max-old-space-size=256'), targets: [] },
  'replay-kueue': replayRow('kueue'),
  'replay-volcano': replayRow('volcano'),
  fit: { args: fit, tally: ({ fits }) => `${fits.toLocaleString('en')} fit`, targets: [under(3)] },
  'bare-read': {
    args: async () => [here('bare-read.js'), await dump('json')],
    tally: ({ items }) => `${items.toLocaleString('en')} items`,
    runs: 1,
  },
  'why-json': {
    args: async () => stowage('why', '-c', await dump('json')),
    tally: judged,
    runs: 1,
    targets: [within(2, 'bare-read'), lighterThan(1.5)],
  },
  'why-yaml': {
    args: async () => stowage('why', '-c', await dump('yaml')),
    tally: judged,
    runs: 1,
    targets: [under(45)],
  },
  'why-snapshot': { args: async () => stowage('why', '-c', await snapshot()), tally: judged, targets: [under(3)] },
  'why-live': {
    server: liveCluster,
    args: ({ kubeconfig }) => stowage('why', '--kubeconfig', kubeconfig),
    tally: judged,
    runs: 7,
    targets: [['no slower than the baseline', ({ seconds, baseline }) => baseline && seconds <= baseline.seconds]],
  },
  'survive-node': {
    args: async () => stowage('survive', '--each', 'node', '-c', await snapshot()),
    tally: survived,
    runs: 1,
    targets: [under(30)],
  },
  'survive-zone': {
    args: async () => stowage('survive', '--each', 'zone', '-c', await snapshot()),
    tally: survived,
    runs: 1,
    targets: [under(30)],
  },
  'node-changes': {
    args: async () => [here('node-changes.js'), await snapshot()],
    tally: (times) =>
      Object.entries(times)
        .map(([change, time]) => `${change} ${time.toFixed(2)} ms`)
        .join(', '),
    runs: 1,
    targets: [['each under 1 ms', ({ result }) => Object.values(result).every((milliseconds) => milliseconds < 1)]],
  },
  ...withAndWithoutPools('lived-batch', ({ batch }) => ['plan', '-f', batch], grown),
  ...withAndWithoutPools('lived-node', () => ['survive', '--each', 'node'], survived),
  ...withAndWithoutPools('lived-zone', () => ['survive', '--each', 'zone'], survived),
  karpenter: { needs: LIVED_IN, args: karpenter, tally: grown, targets: [under(5)] },
  'shrink-pools': { needs: LIVED_IN, args: shrinkPools, tally: shrunk, runs: 1, targets: [under(20)] },
  'shrink-karpenter': { needs: LIVED_IN, args: shrinkKarpenter, tally: shrunk, runs: 1, targets: [under(20)] },
  'bare-node': { args: () => ['-e', '0'], runs: 21, weigh: false },
  example: {
    args: () => [CLI, 'plan', '-c', `${EXAMPLE}/cluster.yaml`, '-f', `${EXAMPLE}/shop.yaml`],
    runs: 21,
    weigh: false,
    targets: [within(3, 'bare-node')],
  },
}
