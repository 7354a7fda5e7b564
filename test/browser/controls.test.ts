import { describe, expect, test } from 'vitest'
import { PLAN, reportsInChromium, textOf, ZONE_OUTAGE } from './browser.js'

const { open } = reportsInChromium()

describe('search', () => {
  test('finds nodes by name, zone, label, taint, device and workload', async () => {
    const { search, map } = await open(PLAN)
    const found = {
      'GENERAL-3': ['general-3'],
      'eu-west-1c gpu': ['gpu-3'],
      'pool=accelerated': ['gpu-1', 'gpu-2', 'gpu-3'],
      h100: ['gpu-1', 'gpu-2', 'gpu-3'],
      unhealthy: ['gpu-2'],
      'shop/search': ['general-2', 'general-4'],
      '.*': [],
    }
    for (const [query, names] of Object.entries(found)) {
      await search.fill(query)
      await expect.poll(() => map.getByRole('strong').allTextContents(), { message: query }).toEqual(names)
    }
    await textOf(map).toContain('No node matches')
  })

  test('narrows the results and the timeline, and announces what is left', async () => {
    const { page, search, results, timeline } = await open(ZONE_OUTAGE)
    await search.fill('mailer')
    await expect.poll(() => results.getByRole('strong').allTextContents()).toEqual(['shop/mailer'])
    expect(await timeline.getByRole('list', { name: 'Events' }).getByRole('listitem').count()).toBe(2)
    await textOf(page.getByRole('status')).toBe('1 result, 2 nodes')
  })
})

describe('the keyboard', () => {
  const focused = (page) => page.locator(':focus')

  test('reaches the search with a slash, and clears it with Escape', async () => {
    const { page, search, results } = await open(PLAN)
    await page.keyboard.type('/shop/web')
    expect(await search.inputValue()).toBe('shop/web')
    await expect.poll(() => results.getByRole('option').count()).toBe(1)
    await page.keyboard.press('Escape')
    await expect.poll(() => results.getByRole('option').count()).toBe(3)
    expect(await results.getByRole('option', { selected: true }).count()).toBe(1)
  })

  test('picks results and nodes with the arrow keys, and steps back with Escape', async () => {
    const { page, details, nodeDetails, map } = await open(PLAN)
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key)
    }
    await press('Tab', 'Tab', 'Tab', 'ArrowDown')
    await textOf(details.getByRole('heading', { level: 2 })).toBe('shop/reviews')
    const active = await focused(page).getAttribute('aria-activedescendant')
    await textOf(page.locator(`#${active}`)).toContain('shop/reviews')

    await map.getByRole('button', { name: 'After' }).focus()
    await press('Tab', 'Tab', 'Enter', 'ArrowDown')
    await textOf(nodeDetails.getByRole('heading', { level: 2 })).toBe('general-4')
    await press('End')
    await textOf(nodeDetails.getByRole('heading', { level: 2 })).toBe('gpu-2')
    await press('Escape')
    await expect.poll(() => nodeDetails.count()).toBe(0)
    await press('Escape')
    await textOf(details).toContain('Pick a result')
  })

  test('shows where the focus is at every stop', async () => {
    const { page } = await open(ZONE_OUTAGE)
    const stops = []
    for (await page.keyboard.press('Tab'); await focused(page).count(); await page.keyboard.press('Tab')) {
      const stop = await focused(page).evaluate((element) => {
        const { outlineStyle, outlineWidth } = getComputedStyle(element.closest('search') ?? element)
        return { name: element.ariaLabel ?? element.textContent, outline: `${outlineWidth} ${outlineStyle}` }
      })
      if (stops.length > 0 && stop.name === 'Search') break
      stops.push(stop)
    }
    expect(stops.filter(({ outline }) => outline !== '2px solid')).toEqual([])
    expect(stops.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['Results', 'Nodes: eu-west-1c', 'Next entries']),
    )
  })
})

describe('the theme', () => {
  const shadeOf = (page) => async () => {
    const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor)
    return Number(/\d+/.exec(background)[0]) > 128 ? 'light' : 'dark'
  }

  test('follows the system until the reader switches it', async () => {
    const { page } = await open(PLAN, { colorScheme: 'light' })
    await expect.poll(shadeOf(page)).toBe('light')
    await page.emulateMedia({ colorScheme: 'dark' })
    await expect.poll(shadeOf(page)).toBe('dark')
    await page.getByRole('button', { name: 'Switch to the light theme' }).click()
    await expect.poll(shadeOf(page)).toBe('light')
    await page.getByRole('button', { name: 'Switch to the dark theme' }).click()
    await page.emulateMedia({ colorScheme: 'light' })
    await expect.poll(shadeOf(page)).toBe('dark')
  })
})

describe('a narrow window', () => {
  test.for([ZONE_OUTAGE, 'survive -c shop.json --each zone'])('does not scroll sideways: %s', async (args) => {
    const { page, card, nodeDetails } = await open(args, { viewport: { width: 340, height: 700 } })
    await card('gpu-3').click()
    const { y, height } = await nodeDetails.boundingBox()
    expect([y > 0, Math.round(y + height)]).toEqual([true, 700])
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(340)
  })
})

test('without JavaScript, the verdict is still there', async () => {
  const { page } = await open(PLAN, { javaScriptEnabled: false })
  await textOf(page.locator('body')).toContain('shop/indexer will not run as asked.')
})
