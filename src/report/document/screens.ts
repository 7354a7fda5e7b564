// Picks the fullest form of a report that fits two screens.
import type { Report } from './model.js'
import { asText } from './text.js'

export const TWO_SCREENS = 48

/** The lines of a report's plain text at the usual width. What is shown must not depend on the user's terminal. */
export function lineCountOf(report: Report): number {
  return asText(report).split('\n').length - 1
}

/** The first of the forms, fullest first, that takes no more than `room` lines; else the last. */
export function fullestThatFits(forms: readonly [() => Report, ...(() => Report)[]], room = TWO_SCREENS): Report {
  const [first, ...shorter] = forms
  let report = first()
  for (const form of shorter) {
    if (lineCountOf(report) <= room) break
    report = form()
  }
  return report
}
