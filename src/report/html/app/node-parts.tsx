// The sections of the panel that shows the picked node's details.
import type { MapNode, WorkloadPods } from '../../../questions/cluster-map.js'
import { DeviceSquare, describeDevice } from './devices.js'
import { Meter } from './node-card.js'
import { amountText, devicesIn, loadOf, shareOf, stateOf } from './node-states.js'
import { usePages } from './pages.js'
import { useView } from './view.js'

function useStates(node: MapNode) {
  const { map } = useView().report
  return { map, before: stateOf(map, node, 'before'), after: stateOf(map, node, 'after') }
}

function Change({ from, to }: { from: string | number; to: string | number }) {
  return (
    <>
      {from !== to && <span class="was">{from} → </span>}
      {to}
    </>
  )
}

export function Load({ node }: { node: MapNode }) {
  const { map, before, after } = useStates(node)
  const rows = map.resources.map((resource) => {
    const [, allocatable] = loadOf(map, after ?? before, resource)
    const amountIn = (state: typeof before) => amountText(resource, loadOf(map, state, resource)[0])
    if (allocatable === 0) return null
    return (
      <div key={resource} class="load">
        <span>{resource}</span>
        <span class="tally">
          <Change from={amountIn(before)} to={amountIn(after)} /> of {amountText(resource, allocatable)}
        </span>
        <Meter from={shareOf(map, before, resource) ?? 0} to={shareOf(map, after, resource) ?? 0} />
      </div>
    )
  })
  return (
    <div class="part">
      <h3 class="eyebrow">Requested</h3>
      {rows}
    </div>
  )
}

export function Taints({ node }: { node: MapNode }) {
  const { before, after } = useStates(node)
  const taints = [...new Set([...(before?.taints ?? []), ...(after?.taints ?? [])])]
  if (taints.length === 0) return null
  return (
    <div class="part">
      <h3 class="eyebrow">Taints</h3>
      <ul class="lines">
        {taints.map((taint) => (
          <li key={taint}>
            <code>{taint}</code>
            {!before?.taints.includes(taint) && <span class="tag cordoned">added</span>}
            {!after?.taints.includes(taint) && <span class="tag">lifted</span>}
          </li>
        ))}
      </ul>
    </div>
  )
}

export function DeviceList({ node }: { node: MapNode }) {
  const { map, before, after } = useStates(node)
  const earlier = devicesIn(map, before?.devices)
  const { shown, pager } = usePages(devicesIn(map, (after ?? before)?.devices), 8, 'devices')
  if (shown.length === 0) return null
  return (
    <div class="part">
      <h3 class="eyebrow">Devices</h3>
      <ul class="lines">
        {shown.map((device, index) => {
          const was = earlier.find(({ driver, name }) => driver === device.driver && name === device.name)
          return (
            <li key={index}>
              <DeviceSquare device={device} />
              <code>{`${device.driver} ${device.name}`}</code>
              <span class="aside">
                <Change from={was ? describeDevice(was) : 'absent'} to={describeDevice(device)} />
              </span>
            </li>
          )
        })}
      </ul>
      {pager}
    </div>
  )
}

export function WorkloadList({ node }: { node: MapNode }) {
  const { report, pickSubject } = useView()
  const hasChanged = ([, before, after, arrived]: WorkloadPods) => Number(before !== after || arrived > 0)
  const changedFirst = node.workloadPods.toSorted((a, b) => hasChanged(b) - hasChanged(a))
  const { shown, pager } = usePages(changedFirst, 8, 'workloads')
  if (shown.length === 0) return null
  return (
    <div class="part">
      <h3 class="eyebrow">Pods</h3>
      <ul class="lines">
        {shown.map(([workload, before, after]) => {
          const title = report.map.workloads[workload]
          const subject = report.subjects.findIndex((each) => each.workload === workload)
          return (
            <li key={workload}>
              {subject < 0 ? (
                <span>{title}</span>
              ) : (
                <button type="button" class="link" onClick={() => pickSubject(subject)}>
                  {title}
                </button>
              )}
              <span class="aside">
                <Change from={before} to={after} />
              </span>
            </li>
          )
        })}
      </ul>
      {pager}
    </div>
  )
}
