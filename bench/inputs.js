// The benchmark's input files. Each is made when a row first asks for it, and kept until a generator changes.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { clusterObjects, writeDump } from './dump.js'
import { instanceTypes, pendingJobs, underKarpenter } from './karpenter.js'

const here = (path) => fileURLToPath(new URL(path, import.meta.url))
const GENERATORS = ['mix.js', 'dump.js', 'devices.js', 'gangs.js', 'karpenter.js', 'kueue.js', 'arrivals.js', 'rows.js']
const edition = GENERATORS.reduce((hash, file) => hash.update(readFileSync(here(file))), createHash('sha256'))

export const CLI = here('../dist/cli/stowage.js')
export const FOLDER = here(`../.cache/bench/${edition.digest('hex').slice(0, 8)}`)

async function made(name, write) {
  const [path, draft] = [join(FOLDER, name), join(FOLDER, `draft-${name}`)]
  if (existsSync(path)) return path
  mkdirSync(FOLDER, { recursive: true })
  await write(draft)
  renameSync(draft, path)
  return path
}

export function textFile(name, text) {
  return made(name, (path) => writeFileSync(path, text))
}

export function jsonFile(name, value) {
  const content = Array.isArray(value) ? { apiVersion: 'v1', kind: 'List', items: value } : value
  return textFile(`${name}.json`, JSON.stringify(content))
}

/** The `-c` and `-f` flags for a generated cluster and change. */
export async function flagsFor(name, { cluster, changes }) {
  return ['-c', await jsonFile(`${name}-cluster`, cluster), '-f', await jsonFile(`${name}-changes`, changes)]
}

/** 150,000 running pods on 5,000 nodes, as kubectl prints them. */
export function dump(extension) {
  return made(`dump.${extension}`, (path) => writeDump(path, clusterObjects()))
}

function snapshotOf(name, source) {
  return made(`${name}.json.gz`, (path) => execFileSync(process.execPath, [CLI, 'snapshot', path, '-c', source]))
}

export async function snapshot() {
  return snapshotOf('snapshot', await dump('json'))
}

/** The generator of lived-in clusters. It lies beside the project, as the conformance cases do. */
export const LIVED_IN = here('../../shared/realistic.py')

/** The files of a lived-in cluster: its snapshot, a batch of Jobs, and a node-pools file. */
export async function livedIn(nodes) {
  const name = `lived-in-${nodes}`
  const folder = await made(name, (path) => execFileSync('python3', [LIVED_IN, path, String(nodes)]))
  const [source, batch, pools] = ['cluster.json', 'batch.json', 'pools.yaml'].map((file) => join(folder, file))
  return { source, cluster: await snapshotOf(name, source), batch, pools }
}

/** The same under Karpenter, with its instance types and 10,000 pods to apply. */
export async function livedInWithKarpenter(nodes) {
  const name = `karpenter-${nodes}`
  const { source, batch } = await livedIn(nodes)
  const [objects, jobs] = [source, batch].map((path) => JSON.parse(readFileSync(path, 'utf8')).items)
  return {
    cluster: await snapshotOf(name, await jsonFile(name, underKarpenter(objects))),
    types: await jsonFile(`${name}-types`, instanceTypes(objects)),
    jobs: await jsonFile(`${name}-jobs`, pendingJobs(jobs, 10_000)),
  }
}
