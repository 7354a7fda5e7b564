/** The kind and the `namespace/name` of a title, by which results refer to a workload. */
export function partsOfTitle(title: string): { kind: string; name: string } {
  const space = title.indexOf(' ')
  return { kind: title.slice(0, space), name: title.slice(space + 1) }
}
