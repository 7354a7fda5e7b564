import type { ComponentChildren } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'

const ROWS_IN_A_LEAP = 10

interface ListboxProps {
  label: string
  class: string
  /** Starts the ids of its options. */
  prefix: string
  places: readonly number[]
  picked: number | undefined
  /** How many options stand side by side. */
  columns?: number
  onPick(place: number): void
  children: ComponentChildren
}

function positionAfter(key: string, position: number, count: number, columns: number): number | undefined {
  const leap = columns * ROWS_IN_A_LEAP
  const steps: Record<string, number> = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -columns,
    ArrowDown: columns,
    PageUp: -leap,
    PageDown: leap,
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

/** One stop for Tab, however many options it has. The arrow keys pick, and only the picked option has to be drawn. */
export function Listbox({ label, prefix, places, picked, columns = 1, onPick, children, ...props }: ListboxProps) {
  const box = useRef<HTMLDivElement>(null)
  const position = picked === undefined ? -1 : places.indexOf(picked)
  const active = position < 0 ? undefined : `${prefix}-${picked}`
  useLayoutEffect(() => {
    if (active && document.activeElement === box.current)
      document.getElementById(active)?.scrollIntoView({ block: 'nearest' })
  }, [active])

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.metaKey) return
    const place = places[positionAfter(event.key, position, places.length, columns) ?? -1]
    if (place === undefined) return
    event.preventDefault()
    onPick(place)
  }

  function onClick({ target }: MouseEvent): void {
    const place = (target as Element).closest<HTMLElement>('[data-place]')?.dataset.place
    if (place) onPick(Number(place))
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
export function option(prefix: string, place: number, picked: number | undefined) {
  return { id: `${prefix}-${place}`, role: 'option', 'aria-selected': place === picked, 'data-place': place } as const
}
