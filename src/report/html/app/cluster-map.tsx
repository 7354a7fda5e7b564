import { useMemo, useState } from 'preact/hooks'
import { groupBy } from '../../../kube/collections.js'
import { DeviceSquares } from './devices.js'
import { Legend } from './legend.js'
import { DEVICES, devicesIn } from './node-states.js'
import { usePages } from './pages.js'
import { isLit, type Spotlight } from './spotlight.js'
import { at, type Side, useView } from './view.js'
import { Zone } from './zone.js'

const MOST_CARDS = 48
const SIDES = { before: 'Before', after: 'After' } as const

/** The more nodes, the smaller their tiles, so that the whole cluster stays about one screen. */
function pitchFor(nodes: number): number | undefined {
  return nodes <= MOST_CARDS ? undefined : Math.max(8, Math.min(22, Math.floor(Math.sqrt(170_000 / nodes))))
}

export function ClusterMap() {
  const { report, matches, spotlight, subject, pickedNode } = useView()
  const { map } = report
  const [side, setSide] = useState<Side>('after')
  const [chosen, choose] = useState<{ resource: string; under: Spotlight }>()
  // A choice of colours lasts until something else is picked, which is then what the reader wants to see.
  const choice = chosen?.under === spotlight || !isLit(spotlight) ? chosen?.resource : undefined
  const resource = choice || (isLit(spotlight) ? undefined : 'cpu')
  const zones = useMemo(() => [...groupBy(matches.nodes, (place) => at(map.nodes, place).zone)], [map, matches])
  const current = zones.findIndex(([, places]) => places.includes(pickedNode ?? -1))
  const { shown, pager } = usePages(zones, 12, 'zones', current)
  const pitch = pitchFor(matches.nodes.length)
  const shared = devicesIn(map, map.sharedDevices[side])
  return (
    <section class="card" aria-label="Nodes">
      <header>
        <h2>Nodes</h2>
        {pitch && (
          <label class="hint">
            Colour by{' '}
            <select
              value={resource ?? ''}
              onChange={({ currentTarget }) => choose({ resource: currentTarget.value, under: spotlight })}
            >
              {isLit(spotlight) && <option value="">{subject?.name ?? 'result'}</option>}
              {[...map.resources, ...(map.devices.length > 0 ? [DEVICES] : [])].map((each) => (
                <option key={each}>{each}</option>
              ))}
            </select>
          </label>
        )}
        {report.history && (
          <fieldset class="switch" aria-label="Time">
            {(['before', 'after'] as const).map((each) => (
              <button key={each} type="button" aria-pressed={side === each} onClick={() => setSide(each)}>
                {SIDES[each]}
              </button>
            ))}
          </fieldset>
        )}
      </header>
      {zones.length === 0 && <p class="empty">No node matches the search.</p>}
      <div class="zones">
        {shown.map(([zone, places]) => (
          <Zone
            key={zone ?? ''}
            name={zone ?? 'No zone'}
            places={places}
            side={side}
            resource={pitch ? resource : undefined}
            pitch={pitch}
          />
        ))}
      </div>
      {pager}
      {shared.length > 0 && (
        <p class="shared hint">
          Devices that several nodes can use <DeviceSquares devices={shared} />
        </p>
      )}
      <Legend side={side} resource={resource} tiled={pitch !== undefined} />
    </section>
  )
}
