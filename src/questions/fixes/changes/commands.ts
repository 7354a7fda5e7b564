/**
 * A `kubectl` command to copy into a shell. Its words are quoted, because nothing has validated the names in a dump.
 */
export function kubectl(...words: string[]): string {
  const quoted = words.map((word) => (/^[\w./=:,-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
  return ['kubectl', ...quoted].join(' ')
}
