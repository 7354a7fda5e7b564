import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { PLAN, reportsInChromium, textOf, ZONE_OUTAGE } from './browser.js'

const { open, json, run, reportOf } = reportsInChromium()

describe('plan', () => {
  test('starts with the verdict, and with what blocks each node for the worst workload', async () => {
    const { verdict, details, card, nodeDetails } = await open(PLAN)
    await textOf(verdict).toBe('shop/indexer will not run as asked.')
    await textOf(details).toMatch(/shop\/indexer.*release\.yaml:\d+.* A .*cpu.*general-1.* B taint gpu=h100:NoSchedule/)
    await textOf(card('general-3')).toMatch(/^general-3 A /)
    await textOf(card('gpu-2')).toMatch(/^gpu-2 B /)
    await card('gpu-2').click()
    await textOf(nodeDetails).toContain('What blocks shop/indexer here B taint gpu=h100:NoSchedule')
  })

  test('shows each fix that was tried, with its patch', async () => {
    const { workloads } = await json(PLAN)
    const fix = workloads.find(({ name }) => name === 'indexer').fixes.find(({ patches }) => patches.length > 0)
    const { details } = await open(PLAN)
    expect(await details.getByRole('heading', { name: fix.summary }).count()).toBe(1)
    await textOf(details).toContain(`Tried: ${fix.tried}`)
    const added = fix.patches[0].diff.filter((line) => line.startsWith('+'))
    expect(await details.getByRole('figure').first().getByRole('insertion').allTextContents()).toEqual(added)
  })

  test('marks the nodes on which a clicked workload lands, and no others', async () => {
    const { pods } = await json(PLAN)
    const landings = pods.filter(({ workload }) => workload === 'Deployment shop/reviews').map(({ node }) => node)
    const { result, map } = await open(PLAN)
    await result('shop/reviews').click()
    const marked = map.getByRole('option').filter({ hasText: '+1' }).getByRole('strong')
    await expect.poll(() => marked.allTextContents()).toEqual(landings.sort())
    expect(landings).toHaveLength(2)
  })

  const ELSEWHERE = 'plan -c examples/unhealthy-gpu/cluster.yaml -f release.yaml'

  test('starts with a doubt, and says how to settle it', async () => {
    const { verdict, concerns } = await open(ELSEWHERE)
    await textOf(verdict).toMatch(/^Cannot tell/)
    await textOf(concerns).toMatch(/Namespace shop .* pass --create-namespace\. \[assumed-namespace]/)
  })

  test('lists the notes', async () => {
    const { notes: expected } = await json(`${ELSEWHERE} --create-namespace`)
    const { notes } = await open(`${ELSEWHERE} --create-namespace`)
    await textOf(notes).toContain(expected[0].message)
  })

  test('gives the same bytes each time', async () => {
    expect((await run(`${PLAN} -o html`)).stdout).toBe(readFileSync(await reportOf(PLAN), 'utf8'))
  })
})

describe('simulate', () => {
  test('switches the map between before and after', async () => {
    const { card, map } = await open('simulate -c shop.json --drain general-6')
    await textOf(card('general-6')).toMatch(/cpu 0% mem 0%.*cordoned/)
    await map.getByRole('button', { name: 'Before' }).click()
    await textOf(card('general-6')).toMatch(/cpu 44% mem 28%$/)
  })

  test("tells how a clicked node's load, taints, devices and pods change", async () => {
    const taints = '--taint gpu-2:repair=true:NoExecute --taint-device gpu.example.com/gpu-2/gpu-5:hot=true:NoSchedule'
    const { card, nodeDetails, details } = await open(`simulate -c shop.json ${taints}`)
    await card('gpu-2').click()
    await textOf(nodeDetails).toContain('cpu 10 → 0 of 32')
    await textOf(nodeDetails).toContain('repair=true:NoExecute added')
    await textOf(nodeDetails).toContain('gpu-5 free → free, hot=true:NoSchedule')
    await textOf(nodeDetails).toContain('Deployment ml/embedder 1 → 0')
    await nodeDetails.getByRole('button', { name: 'ml/embedder' }).click()
    await textOf(details).toContain('Leaves gpu-2')
  })

  test('draws replicas serving over time, with the evictions', async () => {
    const { timeline, details } = await open(ZONE_OUTAGE)
    const lane = timeline.getByRole('button', { name: 'shop/mailer' })
    expect(await lane.getByRole('img', { name: '0 serving at the worst' }).count()).toBe(1)
    expect(await lane.getByTitle('6m: 1 eviction').count()).toBe(1)
    await lane.click()
    await textOf(details).toContain('shop/mailer')
    await timeline.getByLabel('Only shop/mailer').check()
    const events = timeline.getByRole('list', { name: 'Events' })
    await textOf(events).toMatch(/^6m evicted shop\/mailer-7d9f-x0 from general-6.* placed shop\/mailer-\S+ on \S+$/)
  })

  test('names the budget on which a drain hangs', async () => {
    const { details } = await open('simulate -c shop.json --drain general-2')
    await textOf(details).toMatch(/general-2 Hangs on 1 pod.*shop\/search-7d9f-x0 budget shop\/search/)
  })
})

describe('why', () => {
  test('marks the best nodes, those that fit and those that are blocked, and gives the scores', async () => {
    const { pods } = await json('why -c shop.json -f release.yaml')
    const { best, scores } = pods.find(({ name }) => name.startsWith('reviews'))
    const { result, card, details, timeline } = await open('why -c shop.json -f release.yaml')
    await result('shop/reviews').click()
    await textOf(card(best[0])).toMatch(/best$/)
    await textOf(card('general-2')).toMatch(/also fits$/)
    await textOf(card('gpu-1')).toMatch(/^gpu-1 A /)
    await textOf(details).toContain(`${best[0]} ${scores[best[0]].total}`)
    expect(await timeline.count()).toBe(0)
  })

  test('has a map even when no pod is Pending', async () => {
    const { verdict, map } = await open('why -c shop.json')
    await textOf(verdict).toContain('No pod is Pending')
    expect(await map.getByRole('option').count()).toBe(9)
  })
})

describe('survive', () => {
  test('has a row for each trial and a column for whatever breaks', async () => {
    const { matrix, card, details } = await open('survive -c shop.json --each zone')
    await textOf(matrix.getByRole('row').first()).toBe('Lost zone Deployment shop/cache Deployment shop/mailer')
    await textOf(matrix.getByRole('row', { name: 'eu-west-1c' })).toBe('eu-west-1c 4/5 6m10s')
    await textOf(matrix.getByRole('row', { name: 'eu-west-1a' })).toBe('eu-west-1a 4/5')
    await matrix.getByRole('row', { name: 'eu-west-1a' }).click()
    await textOf(details).toContain('Lost general-1 general-2 gpu-1')
    await textOf(card('gpu-1')).toContain('lost')
    await textOf(card('gpu-2')).not.toContain('lost')
  })

  test('starts with the nodes that cannot be spared marked on the map', async () => {
    const { map } = await open('survive -c shop.json --each node --by drain')
    const marked = map.getByRole('option').filter({ hasText: 'cannot be spared' }).getByRole('strong')
    expect(await marked.allTextContents()).toEqual(['general-2', 'general-4'])
  })
})
