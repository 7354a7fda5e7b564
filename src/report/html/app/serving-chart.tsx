import { groupBy, sumOf } from '../../../kube/collections.js'
import { formatDuration } from '../../../kube/duration.js'
import { plural } from '../../../kube/wording.js'
import type { ServingSample } from '../../../questions/results.js'
import type { EventGroup } from '../page-data.js'
import { at, useView } from './view.js'

const WIDTH = 1000
const HEIGHT = 100
/** The width left of second 0, which shows the state before the run. */
const LEAD_IN = 30
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800]
const MAX_TICKS = 6

/** The horizontal axis that all charts share: its labelled times in seconds, and the x position of any time. */
export interface TimeAxis {
  readonly ticks: readonly number[]
  xOf(seconds: number): number
}

export function timeAxis(lastSecond: number): TimeAxis {
  const span = Math.max(1, lastSecond) * 1.08
  const step = TICK_SECONDS.find((each) => span / each <= MAX_TICKS) ?? Math.ceil(span / MAX_TICKS / 3600) * 3600
  return {
    ticks: Array.from({ length: Math.floor((span * 0.97) / step) + 1 }, (_, index) => index * step),
    xOf: (seconds) => Math.round(LEAD_IN + (seconds / span) * (WIDTH - LEAD_IN)),
  }
}

export function AxisLabels({ axis }: { axis: TimeAxis }) {
  return (
    <div class="lane axis" aria-hidden="true">
      <div>
        {axis.ticks.map((tick) => (
          <span key={tick} style={{ left: `${(axis.xOf(tick) / WIDTH) * 100}%` }}>
            {formatDuration(tick)}
          </span>
        ))}
      </div>
    </div>
  )
}

function stepsOf(
  samples: readonly ServingSample[],
  field: 'serving' | 'desired',
  most: number,
  axis: TimeAxis,
): string {
  const steps = samples.map((sample, index) => {
    const x = index === 0 && sample.at === 0 ? 0 : axis.xOf(sample.at)
    return `${index === 0 ? `M${x} ${HEIGHT}` : `H${x}`}V${(HEIGHT * (1 - sample[field] / most)).toFixed(1)}`
  })
  return `${steps.join('')}H${WIDTH}`
}

/** A chart of one workload's serving and desired pods over time, with a marker at each eviction. */
export function ServingChart({ index, axis, evictions }: { index: number; axis: TimeAxis; evictions: EventGroup[] }) {
  const { report, pickedSubject, pickSubject } = useView()
  const { name, serving: samples = [] } = at(report.subjects, index)
  const most = samples.reduce((top, { serving, desired }) => Math.max(top, serving, desired), 1)
  const fewest = samples.reduce((least, { serving }) => Math.min(least, serving), most)
  const last = at(samples, samples.length - 1)
  const serving = stepsOf(samples, 'serving', most, axis)
  const pins = [...groupBy(evictions, (group) => Math.round(axis.xOf(group.at) / 25)).values()]
  return (
    <button type="button" class="lane" aria-pressed={index === pickedSubject} onClick={() => pickSubject(index)}>
      <strong>{name}</strong>
      <span class="plot">
        <svg
          viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`${fewest} serving at the worst`}
        >
          <path class="wanted" d={`${stepsOf(samples, 'desired', most, axis)}V${HEIGHT}z`} />
          <path class="serving" d={`${serving}V${HEIGHT}z`} />
          <path class="grid" d={axis.ticks.map((tick) => `M${axis.xOf(tick)} 0V${HEIGHT}`).join('')} />
          <path class="edge" d={serving.replace(/^M(\d+) \d+V/, 'M$1 ')} />
        </svg>
        {pins.map((episodes) => {
          const when = at(episodes, 0).at
          const count = sumOf(episodes, ({ pods }) => pods.length)
          const left = `${(axis.xOf(when) / WIDTH) * 100}%`
          return (
            <i
              key={when}
              class="pin"
              style={{ left }}
              title={`${formatDuration(when)}: ${plural(count, 'eviction')}`}
            />
          )
        })}
      </span>
      <span class={`tally ${last.serving < last.desired ? 'bad' : ''}`}>{`${last.serving}/${last.desired}`}</span>
    </button>
  )
}
