import type { Field } from './field.js'
import { ipAddress, relaxedSearchDomain, searchDomain } from './syntax.js'

/** The DNS fields of a pod spec. */
export interface DnsSettings {
  readonly dnsPolicy?: string
  readonly dnsConfig?: { nameservers?: string[]; searches?: string[]; options?: { name?: string }[] }
}

const MAX_SEARCH_CHARACTERS = 2048

export function checkDns({ dnsPolicy, dnsConfig }: DnsSettings, field: Field): void {
  field.at('dnsPolicy').oneOf(dnsPolicy || undefined, ['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None'])
  const config = field.at('dnsConfig')
  if (dnsPolicy === 'None' && !dnsConfig?.nameservers?.length) {
    config.at('nameservers').refuse('dnsPolicy None needs at least one name server')
  }
  if (!dnsConfig) return

  const { nameservers, searches = [], options } = dnsConfig
  config.at('nameservers').atMost(nameservers, 3)
  config.at('nameservers').each(nameservers, (address, at) => at.follows(address, ipAddress))
  config.at('searches').atMost(searches, 32)
  const syntax = field.features.has('RelaxedDNSSearchValidation') ? relaxedSearchDomain : searchDomain
  config.at('searches').each(searches, (domain, at) => at.follows(domain, syntax))
  if (searches.join(' ').length > MAX_SEARCH_CHARACTERS) {
    config
      .at('searches')
      .refuse(`may be at most ${MAX_SEARCH_CHARACTERS} characters long, with a space between each two`)
  }
  config.at('options').each(options, ({ name }, at) => {
    if (!name) at.at('name').refuse('must not be empty')
  })
}
