import type { ComponentChildren } from 'preact'
import { CauseBadge } from './explanations.js'
import { type Movement, movementOf } from './highlights.js'
import { LOAD_STEPS } from './node-tiles.js'
import { type Side, useView } from './view.js'

const MAX_CAUSES = 5

const MOVEMENTS: Record<Movement, string> = { lands: 'pods land', stays: 'pods run', leaves: 'pods leave' }

const SIGNS: Record<Movement, string> = { lands: '+n', stays: 'n', leaves: '−n' }

export function LegendItem({ classes, children }: { classes: string; children: ComponentChildren }) {
  return (
    <li>
      <i class={`swatch ${classes}`} />
      {children}
    </li>
  )
}

function HighlightItems({ side, tiled }: { side: Side; tiled: boolean }) {
  const { marks, causes, workloadPods } = useView().highlights
  const movements = new Set(
    [...workloadPods.values()].map((counts) => (side === 'after' ? movementOf(counts) : 'stays')),
  )
  return (
    <>
      {[...new Set(marks.values())].reverse().map(({ kind, label }) => (
        <LegendItem key={kind} classes={kind}>
          {label}
        </LegendItem>
      ))}
      {[...movements].sort().map((movement) => (
        <li key={movement}>
          {tiled ? (
            <i class={`swatch ${movement} ${side === 'after' && causes.size > 0 ? 'dot' : ''}`} />
          ) : (
            <span class={`pill ${movement}`}>{SIGNS[movement]}</span>
          )}
          {MOVEMENTS[movement]}
        </li>
      ))}
      {side === 'after' && causes.size > 0 && (
        <li>
          {[...new Set(causes.values())].slice(0, MAX_CAUSES).map((cause) => (
            <CauseBadge key={cause.letter} cause={cause} />
          ))}
          blocked
        </li>
      )}
    </>
  )
}

/** The legend under the cluster map. It lists only the colours and signs that are in use. */
export function Legend({ side, resource, tiled }: { side: Side; resource: string | undefined; tiled: boolean }) {
  const { report } = useView()
  const showsChange = side === 'after' && report.history !== undefined
  return (
    <ul class="legend" aria-label="Legend">
      {!tiled && <LegendItem classes="kept">requested</LegendItem>}
      {!tiled && showsChange && <LegendItem classes="added">added</LegendItem>}
      {!tiled && showsChange && <LegendItem classes="freed">freed</LegendItem>}
      {tiled && resource !== undefined ? (
        <li class="ramp">
          <span>0</span>
          {Array.from({ length: LOAD_STEPS }, (_, step) => (
            <i key={step} class={`swatch load-${step}`} />
          ))}
          <span>100% requested</span>
        </li>
      ) : (
        <HighlightItems side={side} tiled={tiled} />
      )}
      {!tiled && report.map.devices.some(({ taints }) => taints.length > 0) && (
        <li>
          <i class="device tainted" />
          tainted device
        </li>
      )}
      {tiled && <LegendItem classes="corner">tainted or cordoned</LegendItem>}
      {tiled && <li>✕ down or absent</li>}
    </ul>
  )
}
