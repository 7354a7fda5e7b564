import type { ComponentChildren } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'

const ROWS_PER_PAGE = 10

interface ListboxProps {
  label: string
  class: string
  /** The prefix of the options' element ids. */
  prefix: string
  /** The options, as indexes into the page's subjects or nodes. */
  indexes: readonly number[]
  picked: number | undefined
  /** How many options stand side by side. */
  columns?: number
  onPick(index: number): void
  children: ComponentChildren
}

function positionAfter(key: string, position: number, count: number, columns: number): number | undefined {
  const page = columns * ROWS_PER_PAGE
  const steps: Record<string, number> = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -columns,
    ArrowDown: columns,
    PageUp: -page,
    PageDown: page,
    Home: -count,
    End: count,
    Enter: 0,
    ' ': 0,
  }
  const step = steps[key]
  if (step === undefined) return undefined
  if (position < 0 && key !== 'End') return 0
  return Math.max(0, Math.min(count - 1, position + step))
}

/** An ARIA listbox: one Tab stop, in which the arrow keys pick an option. Only the picked option needs an element. */
export function Listbox({ label, prefix, indexes, picked, columns = 1, onPick, children, ...props }: ListboxProps) {
  const box = useRef<HTMLDivElement>(null)
  const position = picked === undefined ? -1 : indexes.indexOf(picked)
  const active = position < 0 ? undefined : `${prefix}-${picked}`
  useLayoutEffect(() => {
    if (active && document.activeElement === box.current)
      document.getElementById(active)?.scrollIntoView({ block: 'nearest' })
  }, [active])

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.metaKey) return
    const index = indexes[positionAfter(event.key, position, indexes.length, columns) ?? -1]
    if (index === undefined) return
    event.preventDefault()
    onPick(index)
  }

  function onClick({ target }: MouseEvent): void {
    const index = (target as Element).closest<HTMLElement>('[data-index]')?.dataset.index
    if (index) onPick(Number(index))
  }

  return (
    <div
      ref={box}
      class={props.class}
      style={{ '--columns': columns }}
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={active}
      onKeyDown={onKeyDown}
      onClick={onClick}
    >
      {children}
    </div>
  )
}

/** The attributes that make an element an option of the listbox with this prefix. */
export function option(prefix: string, index: number, picked: number | undefined) {
  return { id: `${prefix}-${index}`, role: 'option', 'aria-selected': index === picked, 'data-index': index } as const
}
