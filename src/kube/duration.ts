const SECONDS_PER_UNIT: Record<string, number> = {
  ns: 1e-9,
  us: 1e-6,
  µs: 1e-6,
  μs: 1e-6,
  ms: 1e-3,
  s: 1,
  m: 60,
  h: 3600,
}

const NUMBER = String.raw`\d+(?:\.\d*)?|\.\d+`
const BARE_NUMBER = new RegExp(`^(?:${NUMBER})$`)
const PART = new RegExp(`(${NUMBER})(ns|[uµμ]s|ms|s|m|h)`, 'gy')

function secondsIn(text: string): number {
  if (BARE_NUMBER.test(text)) return Number(text)
  const parts = [...text.matchAll(PART)]
  if (text === '' || parts.map(([part]) => part).join('') !== text) return Number.NaN
  const sum = parts.reduce((total, [, amount, unit = '']) => total + Number(amount) * (SECONDS_PER_UNIT[unit] ?? 0), 0)
  return Number(sum.toFixed(9))
}

/** Seconds, from a number, `"300"` or a Go duration such as `1h5m30s`; `undefined` if it is none, or negative. */
export function parseDuration(value: string | number): number | undefined {
  const seconds = typeof value === 'number' ? value : secondsIn(value.trim())
  return seconds >= 0 && Number.isFinite(seconds) ? seconds : undefined
}

/** `1h5m30s`, `5m`, `0s`: to the millisecond, without the parts that are zero. */
export function formatDuration(seconds: number): string {
  const millis = Math.round(seconds * 1000)
  const parts = { h: Math.floor(millis / 3_600_000), m: Math.floor(millis / 60_000) % 60, s: (millis % 60_000) / 1000 }
  const written = Object.entries(parts).map(([unit, amount]) => (amount > 0 ? `${amount}${unit}` : ''))
  return written.join('') || '0s'
}
