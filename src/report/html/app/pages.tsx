import { useState } from 'preact/hooks'
import { IconButton } from './icons.js'

/** Paginates a list, to keep the DOM small. When the index `current` changes, the page that holds it is shown. */
export function usePages<T>(items: readonly T[], size: number, noun: string, current = -1) {
  const [turned, turn] = useState<{ page: number; current: number; length: number }>()
  const { length } = items
  const page =
    turned?.current === current && turned.length === length ? turned.page : Math.floor(Math.max(current, 0) / size)
  const start = page * size
  const end = Math.min(start + size, length)
  const turnBy = (step: number) => () => turn({ page: page + step, current, length })
  const pager = length > size && (
    <div class="pager">
      <span>{`${start + 1}–${end} of ${length.toLocaleString('en')} ${noun}`}</span>
      <IconButton icon="previous" label={`Previous ${noun}`} disabled={start === 0} onClick={turnBy(-1)} />
      <IconButton icon="next" label={`Next ${noun}`} disabled={end === length} onClick={turnBy(1)} />
    </div>
  )
  return { shown: items.slice(start, end), start, pager }
}
