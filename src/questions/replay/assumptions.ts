// What a replay assumes about its trace and its cluster.

import { ExtendedResources } from '../../cluster/devices/extended-resources.js'
import { type Entry, titleOf } from '../../kube/kinds.js'
import type { Caveat, Notes } from '../../kube/notes.js'
import { isExtendedResource } from '../../kube/requests.js'
import { listSome, plural } from '../../kube/wording.js'
import type { Simulation } from '../../simulation/simulation.js'
import { isWholeJob, runsEnd, willEnd } from '../../simulation/time/durations.js'
import { Schedules } from '../../simulation/time/schedules.js'
import { columnsFlag, isRequest } from './trace/columns.js'
import type { Trace } from './trace/trace.js'

/** By field, what the header of a column that was meant for it might contain. */
const LOOKS_LIKE = { cpu: /cpu/i, memory: /mem/i, gpu: /gpu/i }

/** The caveats for unread columns that seem to hold a request which no other column gives. */
export function unreadRequests({ unread, table }: Trace): Caveat[] {
  return Object.entries(LOOKS_LIKE).flatMap(([field, looksLike]) => {
    const header = unread.find((each) => looksLike.test(each))
    const isRead = [...table.columns.keys()].some((each) => isRequest(each) && looksLike.test(each))
    if (header === undefined || isRead) return []
    const message = `Column ${header} is not read, so no job asks for ${field}. If it should be, pass ${columnsFlag(field, header)}`
    return { code: 'unread-column', message }
  })
}

function noteUnreadColumns({ unread }: Trace, notes: Notes): void {
  if (unread.length === 0) return
  notes.add(
    'unread-columns',
    `These columns are not read: ${listSome(unread, 20)}. --columns says what a column holds.`,
  )
}

function isDevice(field: string): boolean {
  return field === 'gpu' || field === 'gpu-share' || isExtendedResource(field)
}

/** Says what it costs that a pod can have only whole devices. */
function noteFractionsOfDevices(trace: Trace, notes: Notes): void {
  const { table } = trace
  if (![...table.columns.keys()].some((field) => isDevice(field) && table.hasFractions(field))) return
  const sums = { jobs: 0, asked: 0, held: 0 }
  for (let rank = 0; rank < trace.length; rank++) {
    const { requests, count, duration = 1 } = trace.at(rank)
    const amounts = [...requests].flatMap(([field, amount]) => (isDevice(field) ? amount : []))
    sums.jobs += Number(!amounts.every(Number.isInteger))
    for (const amount of amounts) {
      sums.asked += amount * count * duration
      sums.held += Math.ceil(amount) * count * duration
    }
  }
  if (sums.jobs === 0) return
  const more = Math.round(sums.asked && (sums.held / sums.asked - 1) * 100)
  notes.add(
    'whole-gpus',
    `A part of a GPU counts as a whole one, as the device plugin gives it, in ${plural(sums.jobs, 'job')}. The trace then holds ${more}% more GPU time than it asks for, so a cluster that shares GPUs has less use and shorter waits.`,
  )
}

export function noteTrace(trace: Trace, notes: Notes): void {
  noteUnreadColumns(trace, notes)
  noteFractionsOfDevices(trace, notes)
}

/** Call it at the end of the replay. */
export function noteCluster({ cluster, workloads, settings, launcher }: Simulation, gpuResource: string): void {
  const { notes } = cluster
  const advice = 'Annotate them with stowage.dev/duration, or pass --job-duration.'
  const endless = workloads.all().filter((each) => each.placed > 0 && isWholeJob(each) && !willEnd(each))
  if (endless.length > 0) {
    const titles = listSome(endless.map(({ title }) => title))
    notes.add('endless-job', `Nothing says when these end, so they keep their room throughout: ${titles}. ${advice}`)
  }
  const leftOut = (cluster.objects.entries('CronJob') as Entry<'CronJob'>[]).filter(
    ({ object }) => !object.spec.suspend && !(runsEnd(object, settings) && cluster.part(Schedules).of(object)),
  )
  if (leftOut.length > 0) {
    const titles = listSome(leftOut.map(titleOf))
    notes.add(
      'endless-job',
      `These do not fire, since it is not known when their Jobs start or end: ${titles}. ${advice}`,
    )
  }
  if (launcher.launched.length > 0)
    notes.add('no-scale-down', 'Autoscalers add nodes, but remove none that they no longer need.')
  if (cluster.part(ExtendedResources).classes().has(gpuResource))
    notes.add('unmeasured-gpus', 'GPU use leaves out the GPUs that a DRA driver offers.')
}
