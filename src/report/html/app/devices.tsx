// Draws DRA devices as small squares: free, in use or tainted.
import type { MapDevice } from '../../../questions/cluster-map.js'

const MAX_SQUARES = 16

export function describeDevice({ taken, taints }: MapDevice): string {
  return [taken ? 'in use' : 'free', ...taints].join(', ')
}

export function DeviceSquare({ device }: { device: MapDevice }) {
  const classes = `device ${device.taken ? 'taken' : ''} ${device.taints.length > 0 ? 'tainted' : ''}`
  return <i class={classes} role="img" title={`${device.driver} ${device.name}: ${describeDevice(device)}`} />
}

export function DeviceSquares({ devices }: { devices: readonly MapDevice[] }) {
  const taken = devices.filter((device) => device.taken).length
  return (
    <span class="devices">
      {devices.slice(0, MAX_SQUARES).map((device, index) => (
        <DeviceSquare key={index} device={device} />
      ))}
      <span>
        {taken}/{devices.length} in use
      </span>
    </span>
  )
}
