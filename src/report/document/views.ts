// Plain text shows the gist of a report, to fit two screens. `-o wide`, `--notes` and Markdown show more.
import type { Block, Report, View } from './model.js'

export const GIST: View = { wide: false, notes: false }
export const WHOLE: View = { wide: true, notes: true }

/** The blocks, marked to be shown in some views only. A block that belongs to none of those is dropped. */
export function onlyIn(view: Partial<View>, blocks: readonly Block[]): Block[] {
  return blocks.filter((block) => isShown(block, view)).map((block) => ({ ...block, only: { ...block.only, ...view } }))
}

/** One form of a part for plain text, and a longer one for `-o wide`. */
export function narrowOrWide(narrow: readonly Block[], wide: readonly Block[]): Block[] {
  return [...onlyIn({ wide: false }, narrow), ...onlyIn({ wide: true }, wide)]
}

function isShown({ only = {} }: Block, view: Partial<View>): boolean {
  return (['wide', 'notes'] as const).every((flag) => (only[flag] ?? view[flag]) === (view[flag] ?? only[flag]))
}

function shownOf(blocks: readonly Block[], view: View): Block[] {
  return blocks
    .filter((block) => isShown(block, view))
    .map((block) => (block.type === 'section' ? { ...block, blocks: shownOf(block.blocks, view) } : block))
}

/** The report with the blocks of one view. */
export function inView(report: Report, view: View): Report {
  const chapters = report.chapters?.map((chapter) => ({ ...chapter, blocks: shownOf(chapter.blocks, view) }))
  return { ...report, blocks: shownOf(report.blocks, view), chapters }
}
