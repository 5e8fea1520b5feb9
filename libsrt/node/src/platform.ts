import { release } from 'node:os'

export type Platform = 'macos' | 'linux' | 'windows' | 'unknown'

/** Undefined outside WSL. Early kernels of WSL 2 have no number, but unlike WSL 1 they are named in lower case. */
export function getWslVersion(): string | undefined {
  const kernel = release()
  if (kernel.endsWith('-Microsoft')) return '1'
  return /WSL(\d+)/.exec(kernel)?.[1] ?? (kernel.includes('-microsoft') ? '2' : undefined)
}
