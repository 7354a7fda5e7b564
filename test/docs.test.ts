import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { noNodesError } from '../src/cluster/load.js'
import { ALLOWABLE_CODES } from '../src/kube/codes.js'
import { REGISTRY } from '../src/registry.js'
import { bundledCli } from './bundled-cli.js'

const cli = bundledCli()
const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
]
const read = (page) => readFileSync(page, 'utf8')

/** A `stowage` command and its output, and then `echo $?` and its output unless the exit code is 0. */
const COMMAND = /^\$ stowage (.+)\n((?:(?!\$ |```).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?(?=\$ |```)/gm

const transcripts = PAGES.flatMap((page) =>
  [...read(page).matchAll(COMMAND)].map(([, args, shown, code = 0]) => [page, args, shown, Number(code)]),
)

test('no command of a transcript goes unchecked', () => {
  expect(transcripts).not.toEqual([])
  expect(
    PAGES.flatMap(
      (page) =>
        read(page)
          .replace(COMMAND, '')
          .match(/^ *\$ .*/gm) ?? [],
    ),
  ).toEqual([])
})

test.each(transcripts)('%s shows what `stowage %s` prints, and its exit code', async (_page, args, shown, exitCode) => {
  const { code, stdout } = await cli.run(args)
  expect(code).toBe(exitCode)
  let rest = stdout
  for (const excerpt of shown.split(/^\.\.\.\n/m)) {
    expect(rest).toContain(excerpt)
    rest = rest.slice(rest.indexOf(excerpt) + excerpt.length)
  }
})

const examples = [...read('README.md').matchAll(/\]\((examples\/[\w-]+)\) \| `stowage (.+)`/g)]

test.each(examples.map(([, folder, args]) => [folder, args]))('%s shows a finding', async (folder, args) => {
  expect(await cli.run(args.replace(/\S+\.yaml/g, `${folder}/$&`))).toMatchObject({ code: 1, stderr: '' })
})

test('every code of a finding or doubt is explained', () => {
  expect(ALLOWABLE_CODES.filter((code) => !read('docs/verdicts.md').includes(`\`${code}\``))).toEqual([])
})

test('the command for a dump names the kinds that are read', () => {
  expect(read('docs/input.md')).toContain(/kubectl get .*/.exec(noNodesError(REGISTRY).message)[0])
})

function anchorsOf(page) {
  const headings = read(page).match(/^#+ .*/gm) ?? []
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/^#+ |[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )
}

test.each(PAGES)('every link of %s leads somewhere', (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})
