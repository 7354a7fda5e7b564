// The settings of a round, and the recordings that it can leave for `npm test`.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { gunzipSync, gzipSync } from 'node:zlib'
import { kubeVersion } from './processes.js'

function wholeNumber(name: string, otherwise: number): number {
  const text = process.env[name]
  if (text && !/^[1-9]\d*$/.test(text)) throw new Error(`${name} must be a positive whole number, not "${text}"`)
  return text ? Number(text) : otherwise
}

export const ROUND = {
  seed: wholeNumber('STOWAGE_SEED', 1),
  pods: wholeNumber('STOWAGE_PODS', 500),
  workloads: wholeNumber('STOWAGE_WORKLOADS', 16),
  record: process.env.STOWAGE_RECORD === '1',
}

const FOLDER = new URL('../recordings/', import.meta.url)

export function writeRecordings(name: string, recordings: Record<string, unknown>): void {
  mkdirSync(FOLDER, { recursive: true })
  writeFileSync(new URL(`${name}-${kubeVersion()}.json.gz`, FOLDER), gzipSync(JSON.stringify(recordings), { level: 9 }))
}

/** The recordings of all releases. Each title starts with its file's name. */
export function readRecordings<T>(name: string): [title: string, recording: T][] {
  const files = readdirSync(FOLDER).filter((file) => file.startsWith(name))
  return files.flatMap((file) =>
    Object.entries<T>(JSON.parse(gunzipSync(readFileSync(new URL(file, FOLDER))).toString())).map(
      ([title, recording]): [string, T] => [`${file}, ${title}`, recording],
    ),
  )
}

/** Gives the path of the file. */
export function saveDifference(title: string, details: object): string {
  const file = `.cache/differences/${title.replaceAll(' ', '-')}.json`
  mkdirSync('.cache/differences', { recursive: true })
  writeFileSync(file, JSON.stringify(details, null, 2))
  return file
}
