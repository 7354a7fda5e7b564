// Node 20 cannot import TypeScript, and the control plane's code is shared with the tests, so it is bundled on demand.
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

/** Takes `{ nodes, pods, owners, sample }` and gives `{ sample, defaultSampling, everyNodeScored }`. */
export async function measurePeer(input) {
  const bundle = new URL('../.cache/bench/peer.js', import.meta.url)
  await build({
    entryPoints: [fileURLToPath(new URL('peer.rates.ts', import.meta.url))],
    outfile: fileURLToPath(bundle),
    bundle: true,
    format: 'esm',
    platform: 'node',
  })
  return (await import(bundle)).measurePeer(input)
}
