import { DNS_SUBDOMAIN } from '../label-syntax.js'
import type { Syntax } from './field.js'

// The syntax rules for names, addresses and percentages.

function pattern(accepted: RegExp, longest: number, problem: string): Syntax {
  return (text) => {
    if (text.length > longest) return `must be at most ${longest} characters long`
    return accepted.test(text) ? undefined : problem
  }
}

const PART = '[a-z0-9](?:[a-z0-9-]*[a-z0-9])?'
const SEARCH_PART = '_?[a-z0-9](?:[a-z0-9_-]*[a-z0-9])?'

export const dnsLabel = pattern(
  new RegExp(`^${PART}$`),
  63,
  'must be made of lower-case letters, digits and "-", and start and end with a letter or digit',
)

export const dnsSubdomain = pattern(
  DNS_SUBDOMAIN,
  253,
  'must be made of lower-case letters, digits, "-" and ".", with a letter or digit at both ends of each part',
)

const searchName = pattern(
  new RegExp(`^${SEARCH_PART}(?:\\.${SEARCH_PART})*$`),
  253,
  'must be a lower-case DNS name, such as svc.cluster.local',
)

export const searchDomain: Syntax = (text) => dnsSubdomain(text.replace(/\.$/, ''))
export const relaxedSearchDomain: Syntax = (text) => (text === '.' ? undefined : searchName(text.replace(/\.$/, '')))

/** Whether a text is an IPv4 address. The API server accepts leading zeros in this field. */
function isIPv4(text: string): boolean {
  const parts = text.split('.')
  return parts.length === 4 && parts.every((part) => /^\d+$/.test(part) && Number(part) <= 255)
}

function isIPv6(text: string): boolean {
  const tail = text.slice(text.lastIndexOf(':') + 1)
  const halves = (isIPv4(tail) ? `${text.slice(0, -tail.length)}0:0` : text).split('::')
  const groups = halves.flatMap((half) => (half === '' ? [] : half.split(':')))
  const isWhole = halves.length === 1 ? groups.length === 8 : halves.length === 2 && groups.length < 8
  return isWhole && groups.every((group) => /^0*[\da-f]{1,4}$/i.test(group))
}

export const ipAddress: Syntax = (text) => (isIPv4(text) || isIPv6(text) ? undefined : 'is no IP address')

export const percentage: Syntax = (text) =>
  /^\d+%$/.test(text) ? undefined : 'must be a whole number without quotes, or a percentage such as "25%"'

export const anyName: Syntax = (name) =>
  /^\.{0,2}$|[/%]/.test(name) ? 'must not be "." or "..", or hold "/" or "%"' : undefined

export function shortName(longest: number, reason: string): Syntax {
  return (name) =>
    name.length > longest ? `must be at most ${longest} characters long, ${reason}` : dnsSubdomain(name)
}
