/** How far reading a cluster has got. */
export interface Progress {
  /** A file's name, or a resource such as `pods`. */
  readonly reading: string
  /** How many objects have been kept so far, from all that was read. */
  readonly objects: number
}

/** Called a few times for each megabyte or page. */
export type OnProgress = (progress: Progress) => void
