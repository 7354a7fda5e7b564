export function epochSeconds(timestamp: string | undefined): number | undefined {
  return timestamp === undefined ? undefined : Date.parse(timestamp) / 1000
}

/** The inverse of `epochSeconds`. */
export function timestampOf(seconds: number): string {
  return new Date(seconds * 1000).toISOString()
}
