/** A release of Kubernetes 1.x. Without `patch` it compares as later than any patch of its own. */
export interface KubeVersion {
  readonly minor: number
  readonly patch?: number | undefined
}

const VERSION = /^v?1\.(\d{1,3})(?:\.(\d{1,4}))?(?:[-+].*)?$/

export const EXPECTED_VERSION = 'a Kubernetes version such as 1.31 or v1.31.4'

/** Reads `1.31`, `v1.31.4` or a distribution's `v1.31.4-eks-2d5f260`. */
export function parseKubeVersion(text: string | undefined): KubeVersion | undefined {
  const [, minor, patch] = VERSION.exec(text ?? '') ?? []
  return minor ? { minor: Number(minor), patch: patch ? Number(patch) : undefined } : undefined
}

export function compareKubeVersions(a: KubeVersion, b: KubeVersion): number {
  return a.minor - b.minor || (a.patch ?? Number.MAX_SAFE_INTEGER) - (b.patch ?? Number.MAX_SAFE_INTEGER)
}

export function formatKubeVersion({ minor, patch }: KubeVersion): string {
  return patch === undefined ? `1.${minor}` : `1.${minor}.${patch}`
}
