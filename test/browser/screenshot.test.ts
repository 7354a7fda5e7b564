import { expect, test } from 'vitest'
import { reportsInChromium, textOf } from './browser.js'

const { open } = reportsInChromium()

// With STOWAGE_SCREENSHOT=docs/images/report.png, this also renews the picture in the README.
test('two drains that leave a cache short show a cause, a fix and a lane for each workload', async () => {
  const drains = 'simulate -c shop.json --drain general-5 --drain general-6'
  const { page, verdict, timeline, details } = await open(drains, { viewport: { width: 1400, height: 926 } })
  await textOf(verdict).toContain('shop/cache is left short')
  await textOf(details).toMatch(/anti-affinity.*Tried:/)
  expect(await timeline.getByRole('img', { name: 'serving' }).count()).toBe(4)
  if (process.env.STOWAGE_SCREENSHOT) await page.screenshot({ path: process.env.STOWAGE_SCREENSHOT })
})
