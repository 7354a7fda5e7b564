import { Cron } from 'croner'
import { parseDuration } from './duration.js'

/** The first time after this one at which a schedule fires, or infinity. Both are in seconds since 1970. */
export type NextRun = (after: number) => number

/** The last value of each field: minute, hour, day of the month, month and day of the week. */
const LAST = [59, 23, 31, 12, 6]

/** In Go `5/15` means `5-59/15`. */
function withRanges(pattern: string): string {
  const expand = (field: string, position: number) => field.replace(/(^|,)(\d+)\//g, `$1$2-${LAST[position]}/`)
  return pattern.split(/\s+/).map(expand).join(' ')
}

function every(period: string): NextRun | undefined {
  const seconds = parseDuration(period)
  return seconds === undefined ? undefined : (after) => Math.floor(after) + Math.max(1, Math.floor(seconds))
}

/** Parses a schedule as Go's cron does: five fields, and neither `L` nor `#`. `undefined` if it is none. */
export function parseCron(schedule: string, timeZone = 'UTC'): NextRun | undefined {
  const [, timezone = timeZone, written = ''] = /^(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)$/s.exec(schedule.trim()) ?? []
  if (written.startsWith('@every ')) return every(written.slice('@every '.length))
  const pattern = written.replace('@midnight', '@daily').replaceAll('?', '*')
  if (!/^(@\w+|\S+(\s+\S+){4})$/.test(pattern) || /[#:]|(\b|\d)L\b/i.test(pattern)) return undefined
  try {
    const cron = new Cron(withRanges(pattern), /^(Etc\/)?UTC$/.test(timezone) ? { utcOffset: 0 } : { timezone })
    const next: NextRun = (after) =>
      (cron.nextRun(new Date(after * 1000))?.getTime() ?? Number.POSITIVE_INFINITY) / 1000
    // An unknown time zone shows only in use.
    next(0)
    return next
  } catch {
    return undefined
  }
}
