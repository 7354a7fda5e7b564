import { FAILSAFE_SCHEMA, Type } from 'js-yaml'

// Scalars as kubectl reads them, which is neither YAML 1.1 nor 1.2: `no` is false and `0644` octal, but dates and
// `1:30` stay text.

const NULL = /^(?:~|null|Null|NULL|)$/
const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/
const NUMBER = /^[-+]?(?:0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?)$/

function numberIn(written: string | null): number {
  if (written === null || !/^[-+.\d]/.test(written)) return Number.NaN
  const text = written.startsWith('.') ? written : written.replaceAll('_', '')
  if (!NUMBER.test(text)) return Number.NaN
  const digits = text.replace(/^[-+]/, '')
  const size = /^0[0-7]+$/.test(digits) ? Number.parseInt(digits, 8) : Number(digits)
  return text.startsWith('-') ? 0 - size : size
}

function scalar(name: string, resolve: (text: string) => boolean, construct: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve, construct })
}

const number = (name: string) => scalar(name, (text) => Number.isFinite(numberIn(text)), numberIn)

export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (text) => text === null || (text.length <= 4 && NULL.test(text)),
      () => null,
    ),
    scalar(
      'bool',
      (text) => text?.length <= 5 && (TRUE.test(text) || FALSE.test(text)),
      (text) => TRUE.test(text),
    ),
    number('float'),
    scalar('merge', (text) => text === '<<', String),
  ],
  explicit: [
    number('int'),
    scalar('timestamp', Boolean, String),
    scalar('binary', Boolean, (text) => Buffer.from(text, 'base64').toString()),
  ],
})
