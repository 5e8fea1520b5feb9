// The addon, which is libsrt with little in between. srt-library(3) says what each call does.
import { join } from 'node:path'
import type { SandboxDependencyCheck, SandboxViolationEvent } from './types.js'

export type Pairs = [string, string][]

export interface Head {
  method: string
  url: string
  headers: Pairs
}

export interface Asked {
  host: string
  port: number
  /** Resolves once it is answered, or nobody waits for the answer. */
  closed: Promise<void>
  fail(): void
  /** Empty at the end, and undefined once the question is closed. */
  readBody(): Promise<Buffer | undefined>
}

export interface Reply {
  allow(remove: string[], set: Pairs): void
  allowAndAwaitResponse(remove: string[], set: Pairs): Promise<{ status: number; headers: Pairs } | undefined>
  deny(reason: string, status: number): void
}

export interface HostQuestion extends Asked, Reply {
  kind: 'host'
}

export interface RuleQuestion extends Asked, Reply {
  kind: 'rule'
  about: 'request' | 'unlisted' | 'address' | 'tunnel'
  rule: string
  reason: string
  yesLasts: 'request' | 'session' | ''
  isWrite: boolean
  request?: Head
}

export interface ConditionQuestion extends Asked {
  kind: 'condition'
  when: string
  request: Head
  answer(holds: boolean): void
}

export interface RequestQuestion extends Asked, Reply {
  kind: 'request'
  request: Head
  target: string
  normalTarget: string
  serverName: string
  isTerminated: boolean
  hasBody: boolean
}

export type Question = HostQuestion | RuleQuestion | ConditionQuestion | RequestQuestion
export type Kind = Question['kind']

export interface Store {
  latest(): SandboxViolationEvent[]
  ofCommand(id: string): SandboxViolationEvent[]
  total(): number
  clear(): void
  add(line: string, key: string, command: string, time: number): void
  watch(wake: () => void): void
  unwatch(): void
}

export interface Command {
  argv: [string, ...string[]]
  line: string
  warnings: string[]
  release(): void
}

export interface Manager {
  store: Store
  initialize(
    settings: string,
    reportsWrites: boolean,
    kinds: Kind[],
    receive: (question: Question) => void,
    timeoutMs: number,
  ): string[]
  isAlive(): boolean
  update(settings: string): string[]
  reset(): Promise<void>
  resetSync(): void
  check(): Promise<SandboxDependencyCheck>
  checkSync(): SandboxDependencyCheck
  wrap(command: string, options: Record<'id' | 'text' | 'overrides' | 'directory' | 'shell', string>): Command
  register(id: string, domains: string[]): void
  unregister(id: string): void
  annotation(id: string): string
  ineffectivePatterns(): string[]
}

interface Addon {
  createManager(launcher: string): Manager
  createStore(): Store
  /** Returns the warnings. */
  validate(settings: string): string[]
  isSupportedPlatform(): boolean
  /** Empty if there is none. */
  findProgram(name: string, searchPath: string): string
}

const root = join(__dirname, '..')

export const addon: Addon = require(join(root, 'lib/srt-sandbox/srt.node'))

export const createManager = (): Manager => addon.createManager(join(root, 'bin/srt-launch'))
