// The state behind SandboxManager: one of the library's managers, and the callbacks that answer for it.
import { answer, type Deciders, kindsAnsweredBy } from './answers.js'
import { findShell, overridesFor, requireRoomFor, WrappedCommands } from './commands.js'
import type { SandboxRuntimeConfig } from './config.js'
import { addon, type Command, createManager, type Kind, type Manager } from './native.js'
import { copyOf, invalid, settingsText } from './schemas.js'
import type { SandboxAskCallback, SpawnSandboxedOptions } from './types.js'

/** `initialize` was called while an earlier call, with other settings or callbacks, was under way. */
export class SandboxInitializeConflictError extends Error {
  override readonly name = 'SandboxInitializeConflictError'
  readonly code = 'initialize_conflict'

  constructor() {
    super('a call to initialize with other settings or callbacks is under way')
  }
}

export interface Start {
  config: SandboxRuntimeConfig
  askHost?: SandboxAskCallback
  reportsWrites: boolean
  timeoutMs: number
}

const maxWarnings = 1000
const maxOffline = 8
const keyOfCallback = {
  host: 'the ask callback',
  rule: 'network.ruleCallbacks.ask',
  condition: 'network.ruleCallbacks.holds',
  request: 'network.filterRequest',
}

function identityOf(config: SandboxRuntimeConfig): unknown {
  try {
    return JSON.stringify(config)
  } catch {
    return config // The start will fail on it, and record that.
  }
}

export class Session {
  readonly manager = createManager()
  readonly commands = new WrappedCommands()
  readonly warnings = new Set<string>()
  config?: SandboxRuntimeConfig

  #inForce = '{}' // The settings, as the library was given them.
  #failure?: { error: unknown } // Of the last start.
  #deciders: Deciders = {}
  #kinds?: Kind[] // Those that the proxy asks. Unset while there is none, or it is about to be replaced or stopped.
  #starting?: { call: unknown[]; done: Promise<void> }
  #latestChange: Promise<unknown> = Promise.resolve()
  readonly #offline = new Map<string, Manager>() // By their settings, some of which no update could change.
  readonly #lists = new Map<string, string[]>() // For the next proxy that starts.
  readonly #stopNow = (): void => {
    this.manager.resetSync()
    for (const manager of this.#offline.values()) manager.resetSync()
  }

  async isRunning(): Promise<boolean> {
    await this.#latestChange
    return this.#isAlive()
  }

  start(start: Start): Promise<void> {
    const { filterRequest, ruleCallbacks } = start.config?.network ?? {}
    const call = [identityOf(start.config), start.askHost, filterRequest, ruleCallbacks?.ask, ruleCallbacks?.holds]
    if (this.#starting) {
      if (this.#starting.call.some((part, index) => part !== call[index])) throw new SandboxInitializeConflictError()
      return this.#starting.done
    }
    if (this.#isAlive()) return Promise.resolve()
    this.#kinds = undefined
    this.config = start.config
    const isWanted = (): boolean => this.#starting?.call === call // Not after a reset.
    const done = this.#inTurn(() => {
      if (isWanted()) this.#tryToStart(start)
    }).finally(() => {
      if (isWanted()) this.#starting = undefined
    })
    this.#starting = { call, done }
    return done
  }

  stop(): Promise<void> {
    this.#starting = this.#kinds = undefined
    this.#lists.clear()
    return this.#inTurn(async () => {
      const managers = [this.manager, ...this.#offline.values()]
      this.#offline.clear()
      this.#failure = undefined
      this.commands.clear()
      await Promise.all(managers.map((manager) => manager.reset()))
      process.off('exit', this.#stopNow)
    })
  }

  update(config: SandboxRuntimeConfig): void {
    const copy = copyOf(config)
    this.#apply(copy)
    this.config = copy
  }

  setList(id: string, domains: string[]): void {
    if (this.#kinds) {
      this.manager.register(id, domains)
    } else {
      if ([...id].length < 22) throw new Error('an id with an allow list needs 22 characters or more')
      addon.validate(JSON.stringify({ network: { allowedDomains: domains } }))
    }
    this.#lists.set(id, [...domains])
  }

  removeList(id: string): void {
    this.#lists.delete(id)
    if (this.#kinds) this.manager.unregister(id)
  }

  async wrap(script: string, options: SpawnSandboxedOptions, signal?: AbortSignal): Promise<Command> {
    await this.#latestChange
    signal?.throwIfAborted()
    if (this.#failure) throw this.#failure.error
    // It may have been changed in place, or updated during the start.
    if (this.config !== undefined) this.#apply(this.config, this.#inForce)
    requireRoomFor('the command', script || '')
    const { commandId, commandText, binShell, customConfig } = options
    const [id, text] = [commandId ?? '', commandText ?? '']
    const shell = findShell(binShell || 'bash')
    const overrides = overridesFor(customConfig, this.#inForce, this.#deciders)
    const manager = this.#kinds ? this.manager : this.#withoutNetwork()
    const command = manager.wrap(script || ':', { id, text, overrides, directory: '', shell })
    this.#note(command.warnings)
    return command
  }

  /** The library is spared settings whose text is `known`. */
  #apply(config: SandboxRuntimeConfig, known?: string): void {
    const text = settingsText(config)
    const deciders = {
      ...this.#deciders,
      network: config?.network,
      filter: config?.network?.filterRequest ?? this.#deciders.filter,
    }
    const added = this.#kinds && kindsAnsweredBy(deciders).find((kind) => !this.#kinds?.includes(kind))
    if (added) throw invalid(keyOfCallback[added], 'initialize had none, so reset to add it')
    if (text !== known) this.#note(this.#kinds ? this.manager.update(text) : addon.validate(text))
    this.#deciders = deciders
    this.#inForce = text
  }

  /** After a failure no command is wrapped, since it would lack the rules that the program meant it to have. */
  #tryToStart(start: Start): void {
    try {
      this.#startNow(start)
      this.#failure = undefined
    } catch (error) {
      this.#failure = { error }
      this.manager.resetSync() // Or the next start would keep this proxy and its settings.
      throw error
    }
  }

  #startNow({ config, askHost, reportsWrites, timeoutMs }: Start): void {
    if (!(timeoutMs >= 1 && timeoutMs <= 3_600_000)) throw new RangeError('callbackTimeoutMs must be from 1 to 3600000')
    const deciders = { askHost, network: config?.network, filter: config?.network?.filterRequest }
    const kinds = kindsAnsweredBy(deciders)
    const warnings = this.manager.initialize(
      settingsText(config),
      reportsWrites,
      kinds,
      (question) => answer(question, this.#deciders),
      timeoutMs,
    )
    this.#stopAtExit()
    for (const [id, domains] of this.#lists) this.manager.register(id, domains)
    this.#deciders = deciders
    this.#kinds = kinds
    this.#inForce = settingsText(config)
    this.warnings.clear()
    this.#note(warnings)
  }

  /** For a command that is wrapped before `initialize` or after `reset`. It keeps the file rules. */
  #withoutNetwork(): Manager {
    const hidden = <T>(entries: T[] = []): T[] => entries.map((entry) => ({ ...entry, mode: 'deny' }))
    const config: Partial<SandboxRuntimeConfig> = JSON.parse(this.#inForce)
    const { files, envVars } = config.credentials ?? {}
    const { tlsTerminate } = config.network ?? {} // It hides the authority's key.
    const text = settingsText({
      ...config,
      network: { tlsTerminate },
      credentials: { files: hidden(files), envVars: hidden(envVars) },
    })
    const manager = this.#offline.get(text) ?? createManager()
    manager.initialize(text, false, [], () => {}, 0)
    this.#offline.delete(text) // The least recently used comes first.
    this.#offline.set(text, manager)
    for (const [oldText, old] of [...this.#offline].slice(0, -maxOffline)) {
      this.#offline.delete(oldText)
      old.resetSync()
    }
    this.#stopAtExit()
    return manager
  }

  #isAlive(): boolean {
    return this.#kinds !== undefined && this.manager.isAlive()
  }

  #stopAtExit(): void {
    process.off('exit', this.#stopNow).once('exit', this.#stopNow)
  }

  #inTurn(change: () => void | Promise<void>): Promise<void> {
    const done = this.#latestChange.then(change)
    this.#latestChange = done.catch(() => {})
    return done
  }

  #note(warnings: string[]): void {
    for (const warning of warnings) if (this.warnings.size < maxWarnings) this.warnings.add(warning)
  }
}
