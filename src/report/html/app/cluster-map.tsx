import { useMemo, useState } from 'preact/hooks'
import { groupBy } from '../../../kube/collections.js'
import { DeviceSquares } from './devices.js'
import { type Highlights, hasHighlights } from './highlights.js'
import { Legend } from './legend.js'
import { DEVICES, devicesIn } from './node-states.js'
import { usePages } from './pages.js'
import { at, type Side, useView } from './view.js'
import { Zone } from './zone.js'

const MAX_CARDS = 48
const SIDES = { before: 'Before', after: 'After' } as const

/** The pixels from one tile to the next, so that the cluster fills about one screen. `undefined` if cards fit. */
function pitchFor(nodes: number): number | undefined {
  return nodes <= MAX_CARDS ? undefined : Math.max(8, Math.min(22, Math.floor(Math.sqrt(170_000 / nodes))))
}

/** The "Nodes" section of the page: every node that matches the search, by zone. */
export function ClusterMap() {
  const { report, matches, highlights, subject, pickedNode } = useView()
  const { map } = report
  const [side, setSide] = useState<Side>('after')
  const [chosen, choose] = useState<{ resource: string; under: Highlights }>()
  // The "Colour by" choice lasts only until another subject is picked, so that its highlights show.
  const choice = chosen?.under === highlights || !hasHighlights(highlights) ? chosen?.resource : undefined
  const resource = choice || (hasHighlights(highlights) ? undefined : 'cpu')
  const zones = useMemo(() => [...groupBy(matches.nodes, (index) => at(map.nodes, index).zone)], [map, matches])
  const current = zones.findIndex(([, indexes]) => indexes.includes(pickedNode ?? -1))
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
              onChange={({ currentTarget }) => choose({ resource: currentTarget.value, under: highlights })}
            >
              {hasHighlights(highlights) && <option value="">{subject?.name ?? 'result'}</option>}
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
        {shown.map(([zone, indexes]) => (
          <Zone
            key={zone ?? ''}
            name={zone ?? 'No zone'}
            indexes={indexes}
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
