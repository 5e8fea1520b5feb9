// What the manager takes and gives, besides the settings.
import type { IncomingHttpHeaders } from 'node:http'
import type { Readable, Writable } from 'node:stream'
import type { SandboxRuntimeConfig } from './config.js'

export type NetworkHostPattern = { host: string; port: number | undefined }

/** Decides on a host that no list names. Only `true` allows, and the command is shown a `reason`. */
export type SandboxAskCallback = (place: NetworkHostPattern) => Promise<boolean | { allow: false; reason: string }>

export type HostRule = {
  /** The target that asks, as the settings have it. */
  path: string
  reason?: string
  /** It is for the callback to remember a yes. */
  yesLasts?: 'request' | 'session'
  /** @deprecated Not here: the proxy does the matching. Use `path`. */
  paths?: undefined
  /** @deprecated Not here. Look `path` up in the settings. */
  only?: undefined
  /** @deprecated Not here. Look `path` up in the settings. */
  when?: undefined
  /** @deprecated Not here. Look `path` up in the settings. */
  unless?: undefined
}

/** `rules` has the first ask rule that applies, if one does. `method` is POST for a GET or HEAD that counts as a write. */
export type RuleQuestion = { host: string; port: number; rules: HostRule[] } & (
  | { about: 'address' | 'tunnel' }
  | { about: 'unlisted' | 'request'; request: Request; method: string; path: string }
)

export type RuleCallbacks = {
  /** Only `true` allows. A string is the reason for a refusal. */
  ask?: (question: RuleQuestion) => true | string | Promise<true | string>
  /** Judges a rule's `when`. Anything but a boolean refuses the request. */
  holds?: (when: unknown, request: Request) => boolean | Promise<boolean>
}

export type RequestInfo = {
  /** `https` only if it came in TLS. */
  scheme?: 'http' | 'https'
  sni?: string
  target?: { host: string; port: number }
  /** The path and query that the origin will get. Those of `request.url` have been through a URL parser. */
  requestTarget?: string
  normalizedRequestTarget?: string
  requestTargetIsAmbiguous?: boolean
  /** Names and values in turn. */
  rawHeaders?: string[]
  /** For a GET, HEAD or OPTIONS that announces a body, which its `Request` cannot hold: whether there is any. */
  unshownBody?: () => Promise<boolean>
}

export type RequestDecision = {
  action: 'allow' | 'deny'
  /** Of a denial. The command is shown it. */
  reason?: string
  /** Of a denial, from 400 to 599. The default is 403. */
  status?: number
  removeHeaders?: string[]
  /** On a request in clear text, this denies unless the settings have `allowPlaintextHeaderSet`. */
  setHeaders?: [string, string][]
  /** It cannot change or delay the response. */
  onResponse?: (status: number, headers: IncomingHttpHeaders) => void
  /** No effect here. */
  mark?: string
}

/** Judges each visible request that the rules allow. What it reads of the body is still forwarded. */
export type FilterRequestCallback = (request: Request, info?: RequestInfo) => Promise<RequestDecision>

export interface SandboxInitializeOptions {
  /** How long a callback may take before it denies. The default is five minutes, and the limit an hour. */
  callbackTimeoutMs?: number
  /** No effect here: it is for Windows. */
  dangerouslyAllowReadOfProfileExclusions?: readonly string[]
  /** No effect here: it is for Windows. */
  onWindowsProfileGrantProgress?: (line: string) => void
  /** No effect here: it is for Windows. */
  windowsMxcSdk?: unknown
}

/** No effect here: they are for Windows. */
export interface CheckDependenciesOptions {
  windowsBackend?: 'mxc' | 'srt-win'
  windowsMxcSdk?: unknown
}

export type SandboxDependencyCheck = { errors: string[]; warnings: string[] }

export type WrapWithSandboxOptions = {
  /** The key of its violations, of which 100 characters count. The default is the command. */
  commandId?: string
  /** What violations and `ignoreViolations` call it. The default is the command. */
  commandText?: string
}

export interface SpawnSandboxedOptions extends WrapWithSandboxOptions {
  binShell?: string
  customConfig?: Partial<SandboxRuntimeConfig>
  /** Relative paths in the file rules still begin at `process.cwd()`. */
  cwd?: string
  timeoutMs?: number
  /** Of this process's own, the command gets only PATH, HOME, the locale and the like, and those that are masked. */
  env?: Readonly<Record<string, string>>
}

export interface SandboxedProcess {
  /** The launcher's. */
  readonly pid: number
  readonly stdin: Writable | null
  readonly stdout: Readable | null
  readonly stderr: Readable | null
  /** Throws away the output that nobody is reading, which is otherwise kept. A signal gives 128 and its number. */
  wait(): Promise<{ exitCode: number; timedOut: boolean }>
  /** Ends the whole sandbox. */
  kill(): void
  /** Also closes its streams. */
  dispose(): void
}

export interface SandboxViolationEvent {
  line: string
  command?: string
  /** Its key, in base64. */
  encodedCommand?: string
  timestamp: Date
}

/** Patterns stay as they are written, since they also hold for files that appear later. */
export interface FsReadRestrictionConfig {
  denyOnly: string[]
  allowWithinDeny?: string[]
  literalDenyOnly?: string[]
  literalAllowWithinDeny?: string[]
  credentialDenyOnly?: string[]
  /** Always absent here. */
  ownAllowWithinDeny?: string[]
  /** Always empty here. */
  unlistableDenyDirs?: string[]
}

export interface FsWriteRestrictionConfig {
  allowOnly: string[]
  denyWithinAllow: string[]
  literalAllowOnly?: string[]
  literalDenyWithinAllow?: string[]
  allowByDefault?: true
}

export interface NetworkRestrictionConfig {
  allowedHosts?: string[]
  deniedHosts?: string[]
}
