import { expect, test } from 'vitest'
import { reportsInChromium } from './browser.js'

const { open } = reportsInChromium()

// With STOWAGE_SCREENSHOT=docs/images/report.png, this renews the picture in the README.
test('the verdict, the map, the timeline and a fix fit on one screen', async () => {
  const viewport = { width: 1440, height: 900 }
  const drains = 'simulate -c shop.json --drain general-5 --drain general-6'
  const { page, verdict, card, timeline, details } = await open(drains, { viewport })
  const parts = [
    verdict,
    card('gpu-3'),
    timeline.getByRole('button', { name: 'shop/web' }),
    details.getByRole('figure'),
  ]
  for (const part of parts) {
    const { y, height } = await part.first().boundingBox()
    expect(y + height).toBeLessThan(viewport.height)
  }
  if (process.env.STOWAGE_SCREENSHOT) await page.screenshot({ path: process.env.STOWAGE_SCREENSHOT })
})
