import { describe, expect, it } from 'vitest'
import { stored, workers } from '../../../../test/fixtures/gangs.js'
import { configMap, configOf, machine, schedule } from '../../../../test/fixtures/volcano.js'
import { keptValue, readConfig } from './written.js'

const SECRETIVE = `
actions: "enqueue, allocate"
metrics: {type: elasticsearch, address: "https://hunter2.example", elasticsearch.password: hunter2}
token: hunter2
tiers:
- plugins:
  - name: extender
    arguments: {extender.urlPrefix: "https://admin:hunter2@example.com"}
  - name: overcommit
    url: hunter2
    arguments: {overcommit-factor: 1.5, webhook: hunter2}
configurations:
- {name: allocate, arguments: {key: hunter2}}
`

describe('the stored value', () => {
  it('has nothing that is not read', () => {
    const [{ object }] = stored([configMap(SECRETIVE)])
    expect(JSON.stringify(object)).not.toContain('hunter2')
    expect(JSON.stringify(object)).toContain('1.5')
    const { result } = schedule(SECRETIVE, [machine('n', '1')], [workers('a', 1, 1)])
    expect(JSON.stringify(result)).not.toContain('hunter2')
  })

  it.each([SECRETIVE, '(default)', '', 'actions: [', 'a: &a [*a]\nactions: allocate'])(
    'stays as it is in a snapshot: %#',
    (text) => {
      expect(keptValue(keptValue(text))).toBe(keptValue(text))
    },
  )
})

describe('a file', () => {
  const read = (value) => () => readConfig({ value, source: { file: 'f.yaml', lineOf: (path) => 10 + path.length } })

  it('may be the ConfigMap', () => {
    expect(read(configMap('actions: allocate'))()).toEqual(read({ actions: 'allocate' })())
  })

  it.each([
    [{ tiers: [] }, /^f.yaml:11: actions: expected a string/],
    [{ actions: 'enqueue allocate' }, /^f.yaml:11: actions: expected names with commas/],
    [
      configOf('allocate', [{ name: 'gang', enableJobOrder: 'maybe' }]),
      /^f.yaml:15: tiers\[0\].plugins\[0\].enableJobOrder: expected true or false/,
    ],
    [
      configOf('allocate', [{ name: 'drf', enableHierarchy: true }, 'proportion']),
      /^f.yaml:12: tiers\[0\]: Volcano refuses/,
    ],
    [{ kind: 'Deployment' }, /^f.yaml:11: kind: expected Volcano's configuration or its ConfigMap/],
    [{ kind: 'ConfigMap', data: {} }, /^f.yaml:12: data\[volcano-scheduler.conf\]: expected the text/],
    [
      configMap('actions: allocate\ntiers: ['),
      /^f.yaml:12: data\[volcano-scheduler.conf\]: invalid YAML in its line 3/,
    ],
    [
      configMap('actions: allocate\ntiers: [{plugins: [{}]}]'),
      /conf\]: tiers\[0\].plugins\[0\].name: expected a string/,
    ],
  ])('is refused with its place: %j', (value, message) => {
    expect(read(value)).toThrow(message)
  })
})

describe('doubts', () => {
  const withPlugin = (plugin, actions = 'enqueue, allocate') => configOf(actions, ['gang', plugin])
  const doubtsOf = (config, cpu, more = []) => {
    const { result } = schedule(config, [machine('n', '1'), ...more], [workers('a', 1, cpu)])
    return result.doubts
      .filter(({ code }) => code === 'volcano-configuration')
      .map(({ message }) => message)
      .join()
  }

  it.each([
    ['an empty value of an older snapshot', '', /is invalid, or an older snapshot has left it out/],
    ['an unknown plugin', withPlugin('proportions'), /unknown plugin "proportions"; did you mean "proportion"/],
    ['an unknown action', configOf('allocate, elect'), /unknown action "elect"/],
    ['a plugin that is not modelled', withPlugin('tdm'), /the plugin tdm, which is not modelled/],
    ['an unknown argument', withPlugin({ name: 'proportion', arguments: { strict: true } }), /argument "strict"/],
    ['an unknown field', withPlugin({ name: 'proportion', enableTeleport: true }), /field "enableTeleport"/],
    ['hierarchical drf', withPlugin({ name: 'drf', enableHierarchy: true }), /drf with enableHierarchy/],
    ['preempt before allocate', configOf('preempt, allocate'), /preempt before allocate/],
  ])('%s is one even for a job that runs', (_, config, message) => {
    expect(doubtsOf(config, 1)).toMatch(message)
  })

  it.each([
    ['an action that only evicts', configOf('allocate, gangpreempt')],
    ['a plugin that only scores', withPlugin('task-topology')],
    ['a plugin that only protects victims', withPlugin('cdp', 'allocate, preempt')],
  ])('%s is one only for a job that waits', (_, config) => {
    expect([doubtsOf(config, 1), doubtsOf(config, 2)]).toEqual(['', expect.stringContaining('not modelled')])
  })

  it.each([
    ["an older snapshot's mark for the installer's", '(default)'],
    ['a plugin for victims without an action that evicts', withPlugin('cdp')],
    ['an action that has no plugin to act for', configOf('allocate, shuffle')],
    ['a switch that Volcano ignores for its spelling', withPlugin({ name: 'drf', enabledPreemptable: false })],
    ['a feature that is off', withPlugin({ name: 'predicates', arguments: { 'predicate.GPUSharingEnable': false } })],
    ['the metrics', { ...withPlugin('drf'), metrics: { type: 'prometheus' } }],
    [
      'the arguments of an action that does not run',
      { ...withPlugin('drf'), configurations: [{ name: 'reclaim', arguments: { a: 1 } }] },
    ],
  ])('%s is none', (_, config) => {
    expect(doubtsOf(config, 2)).toBe('')
  })

  it('has one for a job that gets no pods', () => {
    expect(doubtsOf(configOf('enqueue, allocate', ['overcommit', 'tdm']), 5)).toMatch(/the plugin tdm/)
  })

  it('has one for two ConfigMaps that differ', () => {
    expect(doubtsOf(withPlugin('drf'), 1, [configMap(withPlugin('sla'), 'second')])).toMatch(/in different ways/)
  })
})
