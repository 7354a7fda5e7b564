import { InputError } from '../kube/source.js'

const PROBLEMS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'expected a file, found a folder',
  ENOSPC: 'the disk is full',
  EFBIG: 'the file would pass the limit on its size',
  Z_BUF_ERROR: 'the gzip data is cut short',
  Z_DATA_ERROR: 'the gzip data is damaged',
}

/** What the system or zlib says about a file, as an `InputError`. Any other error is passed on as it is. */
export function fileError(error: unknown, file: string): unknown {
  if (!(error instanceof Error && 'errno' in error && 'code' in error)) return error
  return new InputError(PROBLEMS[String(error.code)] ?? error.message, { file })
}
