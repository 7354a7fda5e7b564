import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { dump } from 'js-yaml'
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { bundledCli } from '../bundled-cli.js'
import { asList } from '../fixtures/shop.js'
import { release, shop } from './clusters.js'

const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']

export const PLAN = 'plan -c shop.json -f release.yaml'
export const ZONE_OUTAGE = 'simulate -c shop.json --fail topology.kubernetes.io/zone=eu-west-1c'

/** Expects something of what a reader sees in an element, as one line, and waits for it to hold. */
export function textOf(locator: Locator) {
  return expect.poll(async () => (await locator.innerText()).replace(/\s+/g, ' ').trim())
}

function findChromium(): string {
  const { STOWAGE_CHROMIUM, PATH = '' } = process.env
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    PATH.split(delimiter).map((folder) => join(folder, name)),
  )
  const found = (STOWAGE_CHROMIUM ? [STOWAGE_CHROMIUM] : onPath).find((path) => existsSync(path))
  if (found) return found
  throw new Error('These tests need Chromium. Put chromium on PATH, or set STOWAGE_CHROMIUM to the program itself.')
}

/** The command line and a browser for the calling test file, with `shop.json` and `release.yaml` to ask about. */
export function reportsInChromium() {
  const cli = bundledCli()
  const files = new Map<string, string>()
  let browser: Browser | undefined
  beforeAll(async () => {
    cli.write('shop.json', asList(shop))
    cli.write('release.yaml', release.map((object) => dump(object, { noRefs: true })).join('---\n'))
    browser = await chromium.launch({ executablePath: findChromium(), args: QUIET })
  })
  afterAll(() => browser?.close())

  async function reportOf(args: string): Promise<string> {
    const known = files.get(args)
    if (known) return known
    const { code, stdout, stderr } = await cli.run(`${args} -o html`)
    if (![0, 1, 3].includes(code)) throw new Error(`stowage ${args} failed: ${stderr}`)
    const name = `report-${files.size}.html`
    cli.write(name, stdout)
    files.set(args, cli.path(name))
    return cli.path(name)
  }

  /** The test fails if the page logs anything, throws, opens a dialog or asks for anything but its own file. */
  async function open(args: string, options: BrowserContextOptions = {}) {
    const url = pathToFileURL(await reportOf(args)).href
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, offline: true, ...options })
    const complaints: string[] = []
    page.on('console', (message) => complaints.push(message.text()))
    page.on('pageerror', (error) => complaints.push(error.message))
    page.on('dialog', (dialog) => complaints.push(`dialog: ${dialog.message()}`) && dialog.dismiss())
    page.on('request', (request) => request.url() !== url && complaints.push(`request: ${request.url()}`))
    onTestFinished(async () => {
      await page.close()
      expect(complaints).toEqual([])
    })
    await page.goto(url)
    return { page, complaints, ...partsOf(page) }
  }
  return { ...cli, reportOf, open }
}

function partsOf(page: Page) {
  const region = (name: string) => page.getByRole('region', { name, exact: true })
  return {
    verdict: page.getByRole('heading', { level: 1 }),
    search: page.getByRole('searchbox'),
    results: region('Results'),
    details: region('Details'),
    map: region('Nodes'),
    nodeDetails: region('Node details'),
    timeline: region('Timeline'),
    matrix: region('Survival matrix'),
    concerns: region('Doubts and findings'),
    notes: region('Notes'),
    result: (name: string) => region('Results').getByRole('option', { name }),
    card: (name: string) =>
      region('Nodes')
        .getByRole('option')
        .filter({ has: page.getByText(name, { exact: true }) }),
  }
}
