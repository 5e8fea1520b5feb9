// The library's validation, behind the two methods of a zod schema that programs use.
import type {
  CredentialsConfig,
  FilesystemConfig,
  GitConfig,
  IgnoreViolationsConfig,
  NetworkConfig,
  RipgrepConfig,
  SandboxRuntimeConfig,
} from './config.js'
import { addon } from './native.js'

export interface SchemaError extends Error {
  issues: { path: (string | number)[]; message: string }[]
}

/** It is no zod schema, so it cannot be extended or combined. */
export interface Schema<T> {
  parse(value: unknown): T
  safeParse(
    value: unknown,
  ): { success: true; data: T; error?: undefined } | { success: false; data?: undefined; error: SchemaError }
}

/** Whether it has a member that is inherited or not enumerable, as a class with a getter has. */
function hidesMembers(value: object): boolean {
  for (let holder = value; holder && holder !== Object.prototype; holder = Object.getPrototypeOf(holder)) {
    for (const name of Object.getOwnPropertyNames(holder)) {
      const member = Object.getOwnPropertyDescriptor(holder, name)?.value
      const isBookkeeping = typeof member === 'function' || name.startsWith('__')
      if (!isBookkeeping && !Object.prototype.propertyIsEnumerable.call(value, name)) return true
    }
  }
  return false
}

function isLostInJson(value: unknown): boolean {
  if (typeof value !== 'object')
    return typeof value === 'function' || typeof value === 'symbol' || typeof value === 'bigint'
  if (value === null || Array.isArray(value)) return false
  const kind = Object.prototype.toString.call(value)
  return (kind !== '[object Object]' && kind !== '[object Module]') || hidesMembers(value)
}

/** What JSON drops may be a rule, or the condition of one. */
export function settingsText(config: unknown): string {
  const network = (config as Partial<SandboxRuntimeConfig> | undefined)?.network
  for (const [name, callback] of Object.entries({ ...network?.ruleCallbacks })) {
    if (callback !== undefined && (typeof callback !== 'function' || !['ask', 'holds'].includes(name))) {
      throw invalid(`network.ruleCallbacks.${name}`, 'only the functions ask and holds can be here')
    }
  }
  return JSON.stringify(config ?? null, function (this: unknown, key: string, value: unknown) {
    const isCallback = network && (this === network ? key === 'filterRequest' : this === network.ruleCallbacks)
    if (isLostInJson(value) && !(isCallback && typeof value === 'function'))
      throw invalid(key || 'the top level', 'must be plain data')
    return value
  })
}

/** It shares only the callbacks. */
export function copyOf(config: SandboxRuntimeConfig): SandboxRuntimeConfig {
  const copy = JSON.parse(settingsText(config))
  const { filterRequest, ruleCallbacks } = config?.network ?? {}
  if (filterRequest) copy.network.filterRequest = filterRequest
  if (ruleCallbacks) copy.network.ruleCallbacks = ruleCallbacks
  return copy
}

export const invalid = (key: string, complaint: string): Error =>
  Object.assign(new Error(`settings: ${key}: ${complaint}`), { code: 'invalid_config' })

/** Each line of the library's message is a source, a key and a complaint. */
function withIssues(error: Error, depth: number): SchemaError {
  const issues = error.message.split('\n').map((line) => {
    const [, key = '', message = line] = /^.*?: (\S+): (.*)$/.exec(line) ?? []
    const path = key.split('.').filter(Boolean).slice(depth)
    return { path: path.map((part) => (/^\d+$/.test(part) ? Number(part) : part)), message }
  })
  return Object.assign(error, { issues })
}

function schemaOf<T>(section?: keyof SandboxRuntimeConfig, others?: (value: T) => object): Schema<T> {
  const parse = (value: unknown): T => {
    try {
      addon.validate(settingsText(section ? { ...others?.(value as T), [section]: value ?? null } : value))
      return value as T
    } catch (error) {
      throw withIssues(error as Error, section ? 1 : 0)
    }
  }
  const safeParse: Schema<T>['safeParse'] = (value) => {
    try {
      return { success: true, data: parse(value) }
    } catch (error) {
      return { success: false, error: error as SchemaError }
    }
  }
  return { parse, safeParse }
}

/** Credentials alone must not fail for want of a network that would carry them. */
function networkFor(credentials: CredentialsConfig): object {
  const hosts = [credentials?.envVars, credentials?.files].flat().flatMap((entry) => entry?.injectHosts ?? [])
  return { network: { allowedDomains: hosts, tlsTerminate: {} } }
}

export const SandboxRuntimeConfigSchema = schemaOf<SandboxRuntimeConfig>()
export const NetworkConfigSchema = schemaOf<NetworkConfig>('network')
export const FilesystemConfigSchema = schemaOf<FilesystemConfig>('filesystem')
export const CredentialsConfigSchema = schemaOf('credentials', networkFor)
export const IgnoreViolationsConfigSchema = schemaOf<IgnoreViolationsConfig>('ignoreViolations')
export const GitConfigSchema = schemaOf<GitConfig>('git')
export const RipgrepConfigSchema = schemaOf<RipgrepConfig>('ripgrep')
