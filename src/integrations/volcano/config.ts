/** The key of the ConfigMap that configures Volcano's scheduler. */
export const VOLCANO_CONFIG_KEY = 'volcano-scheduler.conf'

/** Stored in place of that key's value if it is the installer's default. ConfigMap values are never kept. */
export const DEFAULT_CONFIG = '(default)'

/** The words of the configuration that Volcano's installer writes, without punctuation. */
const INSTALLED =
  'actions enqueue allocate backfill tiers plugins name priority name gang name conformance ' +
  'plugins name overcommit name drf name predicates name proportion name nodeorder name binpack'

/** Text to ignore when comparing: comments, and settings that only a disabled action would read. */
const IGNORED_TEXT = /#.*|enablePreemptable:\s*\w+/g

export function isDefaultConfig(text: unknown): boolean {
  return typeof text === 'string' && text.replace(IGNORED_TEXT, '').match(/\w+/g)?.join(' ') === INSTALLED
}
