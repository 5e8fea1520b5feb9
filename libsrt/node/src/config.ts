// The settings. srt-settings(5) says what each key means.
import type { FilterRequestCallback, RuleCallbacks } from './types.js'

export type FilesystemPathEntry = string | { path: string; literal: true }

export type FilesystemConfig = {
  denyRead: FilesystemPathEntry[]
  allowRead?: FilesystemPathEntry[]
  allowWrite: FilesystemPathEntry[]
  denyWrite: FilesystemPathEntry[]
  scratch?: FilesystemPathEntry[]
  scratchBytes?: number
  create?: string[]
  unprotect?: string[]
  broker?: boolean
  allowGitConfig?: boolean
  default?: 'deny' | 'allow'
  disabled?: boolean
}

export type NetworkGrant = string | { path: string | string[]; when?: unknown }

export type NetworkRestriction =
  | string
  | {
      path: string | string[]
      when?: unknown
      unless?: (string | { path?: string | string[]; when?: unknown })[]
      reason?: string
      yesLasts?: 'request' | 'session'
    }

export type NetworkRuleLists = {
  allowRead?: NetworkGrant[]
  allowWrite?: NetworkGrant[]
  askRead?: NetworkRestriction[]
  askWrite?: NetworkRestriction[]
  denyRead?: NetworkRestriction[]
  denyWrite?: NetworkRestriction[]
}

export type NetworkRules = NetworkRuleLists & { ruleCallbacks?: RuleCallbacks }

export type NetworkConfig = NetworkRules & {
  allowedDomains: string[]
  deniedDomains: string[]
  deniedDomainReasons?: Record<string, string>
  strictAllowlist?: boolean
  allowedResolvedAddresses?: Record<string, string[]>
  deniedResolvedAddresses?: string[]
  allowLocalPorts?: number[]
  allowUnixSockets?: string[]
  allowAllUnixSockets?: boolean
  transparent?: boolean
  syntheticRange?: string | string[]
  checkServerName?: boolean
  refuseOpaqueTunnels?: boolean
  requireHostMatch?: boolean
  stripResponseHeaders?: string[]
  ambiguousRequestTarget?: 'refuse' | 'asSpelled' | 'normalize'
  filterRequest?: FilterRequestCallback
  allowPlaintextHeaderSet?: boolean
  tlsTerminate?: {
    caCertPath?: string
    caKeyPath?: string
    excludeDomains?: string[]
    extraCaCertPaths?: string[]
    preferHttp2?: boolean
    maxTunnels?: number
    handshakeTimeoutMs?: number
  }
  mitmProxy?: { socketPath: string; domains: string[] }
  parentProxy?: { http?: string; https?: string; noProxy?: string }
  httpProxyPort?: number
  socksProxyPort?: number
  /** No effect here. */
  default?: 'deny'
  /** No effect here: a command can always listen on its own loopback. */
  allowLocalBinding?: boolean
  /** No effect here: it is for macOS. */
  allowMachLookup?: string[]
}

export type CredentialMode = 'deny' | 'mask'

type Credential = {
  mode: CredentialMode
  extract?: string
  onExtractNoMatch?: 'warn' | 'deny' | 'error'
  decode?: 'jwt'
  maskClaims?: string[]
  stableSentinel?: boolean
  injectHosts?: string[]
  injectInto?: ('headers' | 'body')[]
}

export type CredentialEnvVarConfig = Credential & { name: string }

export type CredentialFileConfig = Credential & { path: string; maskDuplicates?: boolean }

export type CredentialsConfig = {
  envVars?: CredentialEnvVarConfig[]
  files?: CredentialFileConfig[]
  allowPlaintextInject?: boolean
  awsPairs?: { accessKeyIdVar: string; secretAccessKeyVar: string; sessionTokenVar?: string }[]
  sigv4?: { streaming?: 'deny' | 'passthrough'; presigned?: 'deny' | 'passthrough'; sigv4a?: 'deny' | 'passthrough' }
}

export type GitConfig = { safeDirectories?: string[]; allowCommits?: boolean }

export type IgnoreViolationsConfig = Record<string, string[]>

export type RipgrepConfig = { command: string; args?: string[]; argv0?: string }

export type SandboxRuntimeConfig = {
  network: NetworkConfig
  filesystem: FilesystemConfig
  credentials?: CredentialsConfig
  environment?: { allow?: string[]; deny?: string[]; set?: Record<string, string> }
  git?: GitConfig
  ignoreViolations?: IgnoreViolationsConfig
  mandatoryDenySearchDepth?: number
  enableWeakerNestedSandbox?: boolean
  allowNestedUserNamespaces?: boolean
  /** No effect here. */
  default?: 'deny'
  /** No effect here: a command can always open a terminal. */
  allowPty?: boolean
  /** No effect here: it is for macOS. */
  allowAppleEvents?: boolean
  /** No effect here: it is for macOS. */
  enableWeakerNetworkIsolation?: boolean
  /** No effect here: no such helper is used. */
  bwrapPath?: string
  /** No effect here: no such helper is used. */
  socatPath?: string
  /** No effect here: no such helper is used. */
  javaAgentJarPath?: string
  /** No effect here: no such helper is used. */
  ripgrep?: RipgrepConfig
  /** No effect here: no such helper is used. */
  seccomp?: { applyPath?: string; argv0?: string }
  /** No effect here. */
  windows?: Record<string, unknown>
}
