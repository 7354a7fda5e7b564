// npm run bench -- [--peer] [ROW...]
import { mkdirSync, readFileSync } from 'node:fs'
import { cpus, totalmem } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { FOLDER } from './inputs.js'
import { measure } from './measure.js'
import { asPods, mix } from './mix.js'
import { ROWS } from './rows.js'

const { values, positionals } = parseArgs({ options: { peer: { type: 'boolean' } }, allowPositionals: true })
const unknown = positionals.find((name) => !Object.hasOwn(ROWS, name))
if (unknown) throw new Error(`There is no row ${unknown}. The rows are ${Object.keys(ROWS).join(', ')}.`)

async function peerRate() {
  const { measurePeer } = await import('./peer.js')
  const { cluster, changes } = mix()
  const rates = await measurePeer({ nodes: cluster.filter(({ kind }) => kind === 'Node'), ...asPods(changes) })
  const [sampled, exhaustive] = [rates.defaultSampling, rates.everyNodeScored].map(Math.round)
  console.log(
    `kube-scheduler, ${rates.sample} pods: ${sampled} a second by default, ${exhaustive} with every node scored`,
  )
  return rates.defaultSampling
}

console.log(
  `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
)
const peer = values.peer ? await peerRate() : undefined
const output = join(FOLDER, 'output')
const figures = {}
mkdirSync(FOLDER, { recursive: true })
console.log('\n| Row | Work done | Time | Memory | Targets |\n|---|---|---|---|---|')
for (const [name, { args, tally, targets = [], runs = 3, weigh }] of Object.entries(ROWS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue
  const row = measure(await args(), { output, runs, weigh })
  figures[name] = row
  const verdicts = targets.map(([words, holds]) => {
    const isMet = holds(row, figures, peer)
    if (isMet === false) process.exitCode = 1
    return `${words}: ${isMet === undefined ? 'not compared' : isMet ? 'met' : 'MISSED'}`
  })
  const work = tally?.(JSON.parse(readFileSync(output, 'utf8'))) ?? ''
  const memory = row.megabytes === undefined ? '' : `${Math.round(row.megabytes)} MB`
  console.log(`| ${name} | ${work} | ${row.seconds.toPrecision(3)} s | ${memory} | ${verdicts.join('; ')} |`)
}
