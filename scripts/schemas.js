// Writes the JSON Schemas: those of results from their TypeScript types, those of input files from their zod schemas.
import { mkdir, writeFile } from 'node:fs/promises'
import { build } from 'esbuild'
import { createGenerator } from 'ts-json-schema-generator'

const outdir = process.argv[2] ?? 'schemas'

const RESULTS = {
  'why-result': ['WhyResult', 'What stowage why prints with -o json'],
  'diff-result': ['DiffResult', 'What stowage diff prints with -o json'],
  'simulation-result': ['SimulationResult', 'What stowage plan and stowage simulate print with -o json'],
  'replay-result': ['ReplayResult', 'What stowage simulate --arrivals prints with -o json'],
  'clusters-result': ['ClustersResult', 'What stowage plan --clusters prints with -o json'],
  'survive-result': ['SurviveResult', 'What stowage survive prints with -o json'],
  'shrink-result': ['ShrinkResult', 'What stowage shrink prints with -o json'],
  'fit-result': ['FitResult', 'What stowage fit prints with -o json'],
  'capacity-result': ['CapacityResult', 'What stowage capacity prints with -o json'],
  'drain-order-result': ['DrainOrderResult', 'What stowage drain-order prints with -o json'],
  'check-result': ['CheckResult', 'What stowage check prints with -o json'],
}

const INPUTS = {
  scenario: ['scenarioFile', 'src/simulation/scenario.ts', 'A file for stowage simulate --scenario'],
  'node-pools': ['nodePoolsFile', 'src/simulation/node-pools/file.ts', 'A file for --node-pools'],
  'instance-types': [
    'instanceTypesFile',
    'src/simulation/autoscaling/instance-types/file.ts',
    'A file for --instance-types',
  ],
  kinds: ['kindsFile', 'src/questions/declarations/declaration.ts', 'A file for --kinds'],
  clusters: ['clustersFile', 'src/cli/clusters-file.ts', 'A file for stowage plan --clusters'],
}

async function write(name, title, { $schema, ...schema }) {
  await writeFile(`${outdir}/${name}.json`, `${JSON.stringify({ $schema, title, ...schema }, null, 2)}\n`)
}

/** Node 20 cannot import TypeScript. */
async function jsonSchemaOf(name, file) {
  const contents = `
    import { toJSONSchema } from 'zod/mini'
    import { ${name} } from './${file}'
    export default toJSONSchema(${name}, { target: 'draft-7', io: 'input' })`
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: '.' },
    bundle: true,
    format: 'esm',
    platform: 'node',
    // commander is CommonJS, and requires Node's own modules.
    banner: { js: `const require = (await import('node:module')).createRequire(process.execPath)` },
    write: false,
  })
  return (await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)).default
}

await mkdir(outdir, { recursive: true })

// Results may gain fields, so their schemas allow any.
const types = createGenerator({ path: 'src/index.ts', additionalProperties: true, topRef: false, skipTypeCheck: true })
for (const [name, [type, title]] of Object.entries(RESULTS)) await write(name, title, types.createSchema(type))
for (const [name, [schema, file, title]] of Object.entries(INPUTS)) {
  await write(name, title, await jsonSchemaOf(schema, file))
}
