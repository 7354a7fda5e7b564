import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { PageData, Subject } from '../page-data.js'
import type { Highlights } from './highlights.js'
import type { Matches } from './search.js'

/** Which state of the cluster the map shows: before the run or after it. */
export type Side = 'before' | 'after'

/** The state that all components share: the page's data, and what the reader has searched for and picked, by index. */
export interface View {
  readonly report: PageData
  readonly matches: Matches
  readonly highlights: Highlights
  readonly subject: Subject | undefined
  readonly pickedSubject: number | undefined
  readonly pickedFinding: number
  readonly pickedNode: number | undefined
  pickSubject(index: number | undefined): void
  pickFinding(index: number): void
  pickNode(index: number | undefined): void
}

export const ViewContext = createContext<View | undefined>(undefined)

export function useView(): View {
  return useContext(ViewContext) as View
}

/** The item at an index that comes from the page's own data, and so is known to exist. */
export function at<T>(items: readonly T[], index: number): T {
  return items[index] as T
}
