import { readFileSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { asList } from '../fixtures/shop.js'
import { PLAN, reportsInChromium, textOf } from './browser.js'
import { apart, node, running } from './clusters.js'

const { open, write, reportOf } = reportsInChromium()

const MARKUP = `</title></noscript></script><!--<script>alert(1)</script><img/src=x/onerror=alert(2)>"'&amp;$&`

beforeAll(() => {
  const cluster = [
    node('plain', 'plain'),
    node('NAME', 'NAME', { labels: { NAME: 'NAME' }, taints: [{ key: 'NAME', effect: 'PreferNoSchedule' }] }),
    node('mirror\u202e\u001b', '__proto__'),
    ...running('NAME/NAME', ['plain', 'NAME', 'mirror\u202e\u001b'], ['1', '1Gi'], apart('NAME')),
  ]
  write('hostile.json', asList(cluster).split('NAME').join(JSON.stringify(MARKUP).slice(1, -1)))
})

test.for(['simulate --fail plain', 'survive --each zone'])(
  'names that look like markup stay text: %s',
  async (args) => {
    const { page, verdict, results, details, card, nodeDetails } = await open(`${args} -c hostile.json`)
    await textOf(verdict).toContain(MARKUP)
    expect(await page.title()).toContain(MARKUP)
    await results.getByRole('option').first().click()
    await textOf(details).toContain(MARKUP)
    await card(MARKUP).click()
    await nodeDetails.getByText('Labels').click()
    await textOf(nodeDetails).toContain(`${MARKUP}=${MARKUP}`)
    await textOf(nodeDetails).toContain(`${MARKUP}:PreferNoSchedule`)
    expect(await page.locator('img').count()).toBe(0)
    expect(await page.locator('script').count()).toBe(2)
  },
)

test('characters that would turn text around are spelled out', async () => {
  const { map } = await open('why -c hostile.json')
  await textOf(map).toContain('mirror\\u202e\\u001b')
})

test("a container's environment is not in the file", async () => {
  const path = await reportOf('plan -c cluster.json -f large.yaml')
  expect(readFileSync(path, 'utf8')).not.toContain('hunter2')
})

test('the policy refuses markup from strings, other styles and connections', async () => {
  const { page, complaints } = await open(PLAN)
  const refused = await page.evaluate(async () => {
    const directives = new Set()
    document.addEventListener('securitypolicyviolation', (event) => directives.add(event.effectiveDirective))
    document.head.append(Object.assign(document.createElement('style'), { textContent: 'body { color: red }' }))
    await fetch('data:,text').catch(() => {})
    await (async () => document.body.insertAdjacentHTML('beforeend', '<b>markup</b>'))().catch(() => {})
    while (directives.size < 3) await new Promise(requestAnimationFrame)
    return [...directives].sort()
  })
  expect(refused).toEqual(['connect-src', 'require-trusted-types-for', 'style-src-elem'])
  await page.close()
  complaints.length = 0
})
