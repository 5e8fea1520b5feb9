// The settings' lists, in the shapes that the getters return.
import { homedir } from 'node:os'
import type { FilesystemPathEntry, SandboxRuntimeConfig } from './config.js'
import type { FsReadRestrictionConfig, FsWriteRestrictionConfig, NetworkRestrictionConfig } from './types.js'

const spelt = (entries: FilesystemPathEntry[] = []): string[] =>
  entries.flatMap((entry) => (typeof entry === 'string' ? entry.replace(/\/\*\*$/, '') || '/' : []))

const literal = (entries: FilesystemPathEntry[] = []): string[] =>
  entries.flatMap((entry) => (typeof entry === 'string' ? [] : entry.path))

const nonEmpty = (lists: Record<string, string[]>): Record<string, string[]> =>
  Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0))

/** What a command can write with no entry in `allowWrite`, unless a read deny hides it. */
export function getDefaultWritePaths(): string[] {
  const inHome = ['.npm/_logs', '.claude/debug'].map((name) => `${homedir()}/${name}`)
  return ['/dev/stdout', '/dev/stderr', '/dev/null', '/dev/tty', '/tmp/claude', ...inHome]
}

export function writeRootsOf(config: Pick<FsWriteRestrictionConfig, 'allowOnly' | 'literalAllowOnly'>): string[] {
  return [...config.allowOnly, ...(config.literalAllowOnly ?? [])]
}

export function readRestrictionsOf(config?: SandboxRuntimeConfig): FsReadRestrictionConfig {
  const files = config?.filesystem
  if (!config || files?.disabled) return { denyOnly: [], allowWithinDeny: [] }
  const credentials = (config.credentials?.files ?? []).filter(({ mode }) => mode === 'deny').map(({ path }) => path)
  return {
    denyOnly: [...spelt(files?.denyRead), ...credentials],
    allowWithinDeny: spelt(files?.allowRead),
    unlistableDenyDirs: [],
    ...nonEmpty({
      credentialDenyOnly: credentials,
      literalDenyOnly: literal(files?.denyRead),
      literalAllowWithinDeny: literal(files?.allowRead),
    }),
  }
}

export function writeRestrictionsOf(config?: SandboxRuntimeConfig): FsWriteRestrictionConfig {
  const files = config?.filesystem
  if (files?.disabled) return { allowOnly: ['/'], denyWithinAllow: [] }
  const denies = {
    denyWithinAllow: spelt(files?.denyWrite),
    ...nonEmpty({ literalDenyWithinAllow: literal(files?.denyWrite) }),
  }
  if (files?.default === 'allow' && files.disabled !== false)
    return { allowOnly: ['/'], allowByDefault: true, ...denies }
  const allowOnly = [...getDefaultWritePaths(), ...spelt(files?.allowWrite)]
  return { allowOnly, ...nonEmpty({ literalAllowOnly: literal(files?.allowWrite) }), ...denies }
}

export function networkRestrictionsOf(config?: SandboxRuntimeConfig): NetworkRestrictionConfig {
  if (!config) return {}
  const { allowedDomains = [], deniedDomains = [] } = config.network ?? {}
  return { allowedHosts: allowedDomains, ...nonEmpty({ deniedHosts: deniedDomains }) }
}
