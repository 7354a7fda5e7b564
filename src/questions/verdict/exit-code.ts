/** 0: all is well. 1: a finding. 2: the input cannot be used. 3: no finding, but a doubt. */
export type ExitCode = 0 | 1 | 2 | 3

export const WORST_FIRST: readonly ExitCode[] = [2, 1, 3, 0]

export function exitCodeOf({ ok, findings }: { ok: boolean; findings: readonly { allowed?: true }[] }): ExitCode {
  return ok ? 0 : findings.some(({ allowed }) => !allowed) ? 1 : 3
}

/** The worst of these. With none, nothing is known to be well. */
export function worstOf(codes: readonly ExitCode[]): ExitCode {
  return WORST_FIRST.find((code) => codes.includes(code)) ?? 2
}
