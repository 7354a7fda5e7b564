import type { ComponentChildren } from 'preact'
import { CauseBadge } from './findings.js'
import { LOAD_STEPS } from './node-tiles.js'
import { type Presence, presenceOf } from './spotlight.js'
import { type Side, useView } from './view.js'

const MOST_CAUSES = 4

const PRESENCES: Record<Presence, string> = { lands: 'its pods land', stays: 'its pods run', leaves: 'its pods leave' }

export function Key({ looks, children }: { looks: string; children: ComponentChildren }) {
  return (
    <li>
      <i class={`swatch ${looks}`} />
      {children}
    </li>
  )
}

function SpotlightKeys({ side }: { side: Side }) {
  const { marks, causes, tenancies } = useView().spotlight
  const presences = new Set(
    [...tenancies.values()].map((tenancy) => (side === 'after' ? presenceOf(tenancy) : 'stays')),
  )
  return (
    <>
      {[...new Set(marks.values())].reverse().map(({ kind, label }) => (
        <Key key={kind} looks={kind}>
          {label}
        </Key>
      ))}
      {[...presences].sort().map((presence) => (
        <Key key={presence} looks={presence}>
          {PRESENCES[presence]}
        </Key>
      ))}
      {side === 'after' && causes.size > 0 && (
        <li>
          {[...new Set(causes.values())].slice(0, MOST_CAUSES).map((cause) => (
            <CauseBadge key={cause.letter} cause={cause} />
          ))}
          blocked
        </li>
      )}
    </>
  )
}

export function Legend({ side, resource, tiled }: { side: Side; resource: string | undefined; tiled: boolean }) {
  const { report } = useView()
  const showsChange = side === 'after' && report.episodes !== undefined
  return (
    <ul class="legend" aria-label="Legend">
      {!tiled && <Key looks="kept">requested</Key>}
      {!tiled && showsChange && <Key looks="added">added</Key>}
      {!tiled && showsChange && <Key looks="freed">freed</Key>}
      {tiled && resource !== undefined ? (
        <li class="ramp">
          <span>0</span>
          {Array.from({ length: LOAD_STEPS }, (_, step) => (
            <i key={step} class={`swatch load-${step}`} />
          ))}
          <span>100% requested</span>
        </li>
      ) : (
        <SpotlightKeys side={side} />
      )}
      {tiled && <Key looks="corner">tainted or cordoned</Key>}
      {tiled && <li>✕ down or absent</li>}
    </ul>
  )
}
