import type { ComponentChildren } from 'preact'
import { CauseBadge } from './findings.js'
import { LOAD_STEPS } from './node-tiles.js'
import { type Presence, presenceOf } from './spotlight.js'
import { type Side, useView } from './view.js'

const MOST_CAUSES = 5

const PRESENCES: Record<Presence, string> = { lands: 'pods land', stays: 'pods run', leaves: 'pods leave' }

const SIGNS: Record<Presence, string> = { lands: '+n', stays: 'n', leaves: '−n' }

export function Key({ looks, children }: { looks: string; children: ComponentChildren }) {
  return (
    <li>
      <i class={`swatch ${looks}`} />
      {children}
    </li>
  )
}

function SpotlightKeys({ side, tiled }: { side: Side; tiled: boolean }) {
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
        <li key={presence}>
          {tiled ? (
            <i class={`swatch ${presence} ${side === 'after' && causes.size > 0 ? 'dot' : ''}`} />
          ) : (
            <span class={`pill ${presence}`}>{SIGNS[presence]}</span>
          )}
          {PRESENCES[presence]}
        </li>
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
  const showsChange = side === 'after' && report.history !== undefined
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
        <SpotlightKeys side={side} tiled={tiled} />
      )}
      {!tiled && report.map.devices.some(({ taints }) => taints.length > 0) && (
        <li>
          <i class="device tainted" />
          tainted device
        </li>
      )}
      {tiled && <Key looks="corner">tainted or cordoned</Key>}
      {tiled && <li>✕ down or absent</li>}
    </ul>
  )
}
