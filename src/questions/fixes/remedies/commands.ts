/** A command to copy into a shell. Names come from the input, and nothing has checked those of a dump. */
export function kubectl(...words: string[]): string {
  const quoted = words.map((word) => (/^[\w./=:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
  return ['kubectl', ...quoted].join(' ')
}
