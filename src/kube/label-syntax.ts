const NAME = /^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$/
export const DNS_SUBDOMAIN = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/
const LONGEST_NAME = 63
const LONGEST_PREFIX = 253

function nameProblem(name: string): string | undefined {
  if (name.length > LONGEST_NAME) return `must be at most ${LONGEST_NAME} characters long`
  if (NAME.test(name)) return undefined
  return 'must be made of letters, digits, "-", "_" and ".", and start and end with a letter or digit'
}

/** What is wrong with the key of a label, taint or toleration, as the rest of a sentence about it. */
export function labelKeyProblem(key: string): string | undefined {
  const [first = '', name, ...rest] = key.split('/')
  if (name === undefined) return nameProblem(first)
  if (rest.length > 0) return 'must have at most one "/"'
  if (first.length > LONGEST_PREFIX || !DNS_SUBDOMAIN.test(first)) {
    return 'must have a lower-case DNS name, such as example.com, before the "/"'
  }
  const problem = nameProblem(name)
  return problem && `has a name after the "/" that ${problem}`
}

export function labelValueProblem(value: string): string | undefined {
  return value === '' ? undefined : nameProblem(value)
}
