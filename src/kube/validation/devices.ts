import type {
  DeviceClassObject,
  DeviceTaintRuleObject,
  ResourceClaimSpec,
  ResourceSliceObject,
} from '../objects/devices.js'
import { didYouMean } from '../suggest.js'
import { describeValue } from '../wording.js'
import type { Field, Syntax } from './field.js'
import { checkNodeSelector } from './selectors.js'
import { dnsLabel, dnsSubdomain } from './syntax.js'
import { checkDeviceTaint, checkTolerations } from './taints.js'

type Devices = NonNullable<ResourceClaimSpec['devices']>
type Request = NonNullable<Devices['requests']>[number]
/** The fields of a request that say which devices it asks for, and how many. */
type ExactRequest = NonNullable<Request['exactly']>

const LONGEST_EXPRESSION = 10 * 1024

const driverName: Syntax = (name) =>
  name.length > 63 ? 'must be at most 63 characters long' : dnsSubdomain(name.toLowerCase())

const attributeName: Syntax = (text) => {
  const [domain = '', name = ''] = text.split('/')
  return driverName(domain) || !/^[A-Za-z_]\w{0,31}$/.test(name)
    ? 'must be a domain and an identifier, such as gpu.example.com/model'
    : undefined
}

function checkSelectors(selectors: ExactRequest['selectors'], field: Field): void {
  field.atMost(selectors, 32)
  field.each(selectors, ({ cel }, at) => {
    if (!cel?.expression) at.at('cel').refuse('needs an expression, indented under cel')
    else if (cel.expression.length > LONGEST_EXPRESSION) at.at('cel', 'expression').refuse('may be at most 10 KiB long')
  })
}

function checkExactRequest(
  { deviceClassName = '', selectors, allocationMode, count, tolerations }: ExactRequest,
  field: Field,
): void {
  field.at('deviceClassName').follows(deviceClassName, dnsSubdomain)
  checkSelectors(selectors, field.at('selectors'))
  field.at('allocationMode').oneOf(allocationMode || undefined, ['ExactCount', 'All'])
  if (allocationMode === 'All' && count) field.at('count').refuse('must be left out with allocationMode All')
  else field.at('count').between(count || undefined, 1)
  checkTolerations(tolerations, 'device', field.at('tolerations'))
}

function checkRequest(request: Request, isFlat: boolean, field: Field): void {
  const { name = '', exactly, firstAvailable = [] } = request
  field.at('name').follows(name, dnsLabel)
  const { deviceClassName, selectors, allocationMode, count, adminAccess, tolerations } = request
  const isFlatFilled =
    deviceClassName || selectors || allocationMode || count || adminAccess !== undefined || tolerations
  const exact = isFlat ? (isFlatFilled ? request : undefined) : exactly
  if ((exact === undefined) === (firstAvailable.length === 0)) {
    field.refuse(`needs exactly one of ${isFlat ? 'deviceClassName' : 'exactly'} and firstAvailable`)
  } else if (exact) {
    checkExactRequest(exact, isFlat ? field : field.at('exactly'))
  }

  const alternatives = field.at('firstAvailable')
  alternatives.atMost(firstAvailable, 8)
  alternatives.distinct(firstAvailable, (alternative) => alternative.name)
  alternatives.each(firstAvailable, (alternative, at) => {
    at.at('name').follows(alternative.name ?? '', dnsLabel)
    checkExactRequest(alternative, at)
  })
}

export function checkClaimSpec(spec: ResourceClaimSpec | undefined, apiVersion: string, field: Field): void {
  const { requests = [], constraints } = spec?.devices ?? {}
  const [requestsField, constraintsField] = [field.at('devices', 'requests'), field.at('devices', 'constraints')]
  requestsField.atMost(requests, 32)
  requestsField.distinct(requests, (request) => request.name)
  requestsField.each(requests, (request, at) => checkRequest(request, apiVersion.endsWith('/v1beta1'), at))

  const names = requests.flatMap(({ name = '', firstAvailable = [] }) => [
    name,
    ...firstAvailable.map((alternative) => `${name}/${alternative.name}`),
  ])
  constraintsField.atMost(constraints, 32)
  constraintsField.each(constraints, ({ requests: named, matchAttribute, distinctAttribute }, at) => {
    at.at('requests').distinct(named, (name) => name)
    at.at('requests').each(named, (name, reference) => {
      if (!names.includes(name)) {
        reference.refuse(`no request is named ${describeValue(name)}${didYouMean(name, names)}`)
      }
    })
    if (matchAttribute === undefined && distinctAttribute === undefined) at.refuse('needs a matchAttribute')
    at.at('matchAttribute').follows(matchAttribute, attributeName)
    at.at('distinctAttribute').follows(distinctAttribute, attributeName)
  })
}

export function checkDeviceClass({ spec }: DeviceClassObject, root: Field): void {
  checkSelectors(spec?.selectors, root.at('spec', 'selectors'))
}

export function checkResourceSlice({ spec }: ResourceSliceObject, root: Field): void {
  const field = root.at('spec')
  field.at('driver').follows(spec.driver, driverName)
  checkNodeSelector(spec.nodeSelector, field.at('nodeSelector'))
  field.at('devices').distinct(spec.devices, (device) => device.name)
  field.at('devices').each(spec.devices, (device, at) => {
    at.at('name').follows(device.name, dnsLabel)
    at.at('taints').each(device.taints, checkDeviceTaint)
    at.at('basic', 'taints').each(device.basic?.taints, checkDeviceTaint)
  })
}

export function checkDeviceTaintRule({ spec }: DeviceTaintRuleObject, root: Field): void {
  const { deviceClassName, driver, pool, device, selectors } = spec.deviceSelector ?? {}
  const field = root.at('spec', 'deviceSelector')
  field.at('deviceClassName').follows(deviceClassName, dnsSubdomain)
  field.at('driver').follows(driver, driverName)
  field.at('pool').follows(pool, (name) => name.split('/').map(dnsSubdomain).find(Boolean))
  field.at('device').follows(device, dnsLabel)
  checkSelectors(selectors, field.at('selectors'))
  checkDeviceTaint(spec.taint, root.at('spec', 'taint'))
}
