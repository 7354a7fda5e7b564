import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { Report, Subject } from '../report.js'
import type { Matches } from './search.js'
import type { Spotlight } from './spotlight.js'

export type Side = 'before' | 'after'

/** What the reader is looking at, and the ways to change that. Subjects, findings and nodes go by their places. */
export interface View {
  readonly report: Report
  readonly matches: Matches
  readonly spotlight: Spotlight
  readonly subject: Subject | undefined
  readonly pickedSubject: number | undefined
  readonly pickedFinding: number
  readonly pickedNode: number | undefined
  pickSubject(place: number | undefined): void
  pickFinding(place: number): void
  pickNode(place: number | undefined): void
}

export const ViewContext = createContext<View | undefined>(undefined)

export function useView(): View {
  return useContext(ViewContext) as View
}

/** For a place that the report itself names, and that therefore exists. */
export function at<T>(items: readonly T[], place: number): T {
  return items[place] as T
}
