/** The key of the ConfigMap that configures Volcano's scheduler. */
export const VOLCANO_CONFIG_KEY = 'volcano-scheduler.conf'
/** Stands for that key's value, which like any other is not kept, if it is what the installer writes. */
export const DEFAULT_CONFIG = '(default)'

const INSTALLED =
  'actions enqueue allocate backfill tiers plugins name priority name gang name conformance ' +
  'plugins name overcommit name drf name predicates name proportion name nodeorder name binpack'
/** Comments, and settings that only an action which is off would read. */
const IDLE_TEXT = /#.*|enablePreemptable:\s*\w+/g

export function isDefaultConfig(text: unknown): boolean {
  return typeof text === 'string' && text.replace(IDLE_TEXT, '').match(/\w+/g)?.join(' ') === INSTALLED
}
