// The page's icons, as inline SVG, and the badge and button that show one.
import type { Tone } from '../page-data.js'

const PATHS = {
  good: 'M4.5 8.5l2.5 2.5 4.5-5.5',
  bad: 'M5 5l6 6M11 5l-6 6',
  unsure: 'M8 4v4.8M8 11.7v.1',
  quiet: 'M5 8h6',
  strong: 'M8 8v.1',
  close: 'M4 4l8 8M12 4l-8 8',
  previous: 'M10 3.5L5.5 8l4.5 4.5',
  next: 'M6 3.5L10.5 8 6 12.5',
  search: 'M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3 3',
  moon: 'M13.5 9.5A5.8 5.8 0 016.5 2.5a5.8 5.8 0 107 7z',
  sun: 'M8 5.3a2.7 2.7 0 100 5.4 2.7 2.7 0 000-5.4zM8 1.3v1.2M8 13.5v1.2M1.3 8h1.2M13.5 8h1.2M3.3 3.3l.8.8M11.9 11.9l.8.8M3.3 12.7l.8-.8M11.9 4.1l.8-.8',
  logo: 'M1.5 9H7v4.5H1.5zM9 9h5.5v4.5H9zM5.25 2.5h5.5V7h-5.5z',
}

const TONE_NAMES: Record<Tone, string> = {
  good: 'Fine',
  bad: 'Trouble',
  unsure: 'Caution',
  quiet: 'No change',
  strong: 'Notable',
}

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}

export function ToneBadge({ tone }: { tone: Tone }) {
  return (
    <span class={`tone ${tone}`} role="img" aria-label={TONE_NAMES[tone]}>
      <Icon name={tone} />
    </span>
  )
}

export function IconButton(props: { icon: keyof typeof PATHS; label: string; disabled?: boolean; onClick(): void }) {
  const { icon, label, disabled, onClick } = props
  // A button that is really disabled would drop the keyboard's focus.
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      title={label}
      aria-disabled={disabled}
      onClick={disabled ? undefined : onClick}
    >
      <Icon name={icon} />
    </button>
  )
}
