/** The version of the format of `--kinds` files. */
export const KINDS_FILE_VERSION = 1

/** The contents of a `--kinds` file. `schemas/kinds.json` has all its fields. */
export interface KindsFile {
  version: number
  kinds: { apiVersion: string; kind: string; podSets: object[] }[]
}
