import { statSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { reportsInChromium, textOf } from './browser.js'
import { large } from './clusters.js'

const { open, write, reportOf } = reportsInChromium()

const LARGE_PLAN = 'plan -c large.json -f release.yaml'
const MAX_ELEMENTS = 1500

beforeAll(() => write('large.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: large(5000, 1500) })))

test('5,000 nodes with 150,000 pods are all drawn, from a small file and in few elements', async () => {
  expect(statSync(await reportOf(LARGE_PLAN)).size).toBeLessThan(5_000_000)
  const { page, map } = await open(LARGE_PLAN)
  await map.getByLabel('Colour by').selectOption('cpu')
  const outlines = await map.locator('path.fill').evaluateAll((paths) => paths.map((path) => path.getAttribute('d')))
  expect(outlines.join('').match(/M/g)).toHaveLength(5000)
  expect(await page.locator('*').count()).toBeLessThan(MAX_ELEMENTS)
})

test('a tile can be clicked, and its neighbours reached by keyboard', async () => {
  const { page, map, nodeDetails } = await open(LARGE_PLAN)
  const name = nodeDetails.getByRole('heading', { level: 2 })
  await map.getByRole('listbox', { name: 'zone-b' }).click({ position: { x: 12, y: 4 } })
  await textOf(name).toBe('node-4')
  await page.keyboard.press('ArrowRight')
  await textOf(name).toBe('node-7')
  await textOf(nodeDetails).toContain('gpu=h100:NoSchedule')
  await page.keyboard.press('End')
  await textOf(map.getByRole('option', { selected: true, name: 'node-' })).toBe('node-4999')
})

test('a search that leaves few nodes shows them as cards', async () => {
  const { search, card } = await open(LARGE_PLAN)
  await search.fill('node-4321')
  await textOf(card('node-4321')).toMatch(/cpu \d+% mem \d+%/)
})

test('a long list of results comes a page at a time, and follows the keyboard', async () => {
  write('medium.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: large(200, 10) }))
  const { page, results, matrix, details } = await open('survive -c medium.json --each node')
  await textOf(results).toContain('1–40 of 200')
  await results.getByRole('button', { name: 'Next results' }).click()
  await textOf(results).toContain('41–80 of 200')
  await results.getByRole('listbox').press('End')
  await textOf(results).toContain('161–200 of 200')
  const last = await details.getByRole('heading', { level: 2 }).innerText()
  await textOf(matrix.getByRole('button', { pressed: true })).toBe(last)
  expect(await page.locator('*').count()).toBeLessThan(MAX_ELEMENTS)
})
