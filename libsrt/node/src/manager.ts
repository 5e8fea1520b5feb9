import { requireRoomFor } from './commands.js'
import type { SandboxRuntimeConfig } from './config.js'
import { addon } from './native.js'
import { networkRestrictionsOf, readRestrictionsOf, writeRestrictionsOf } from './restrictions.js'
import { Session } from './session.js'
import { requireDirectory, start } from './spawn.js'
import { SandboxViolationStore } from './store.js'
import type * as t from './types.js'

const session = new Session()
const store = new SandboxViolationStore(session.manager.store)

function absent(member: string): never {
  throw new Error(`${member} has no meaning here: secrets stay in srt-launch and srt-proxy`)
}

/** Runs commands in sandboxes that share one proxy. Its errors have a `code`, as srt-library(3) lists them. */
export const SandboxManager = {
  /** Starts the proxy, unless it is running. With `enableLogMonitor`, refused writes are violations too. */
  async initialize(
    config: SandboxRuntimeConfig,
    askHost?: t.SandboxAskCallback,
    enableLogMonitor = false,
    options?: t.SandboxInitializeOptions,
  ): Promise<void> {
    const timeoutMs = options?.callbackTimeoutMs ?? 300_000
    await session.start({ config, askHost, reportsWrites: Boolean(enableLogMonitor), timeoutMs })
  },

  /** Takes a copy. Running commands follow its network rules, and later ones all of it. It cannot add a kind of callback. */
  updateConfig: (config: SandboxRuntimeConfig): void => session.update(config),

  /** Stops the proxy. Running commands lose their network, and command lines from before no longer start. */
  reset: (): Promise<void> => session.stop(),

  /** Gives a line for a POSIX shell. The sandbox ends when this process does. */
  async wrapWithSandbox(
    command: string,
    binShell?: string,
    customConfig?: Partial<SandboxRuntimeConfig>,
    abortSignal?: AbortSignal,
    options?: t.WrapWithSandboxOptions,
  ): Promise<string> {
    const wrapped = await session.wrap(command, { ...options, binShell, customConfig }, abortSignal)
    try {
      requireRoomFor('the wrapped command', wrapped.line)
    } catch (error) {
      wrapped.release()
      throw error
    }
    session.commands.add(wrapped)
    return wrapped.line
  },

  /** The same as a program and its arguments. `_cwd` has no effect: relative file rules begin at `process.cwd()`. */
  async wrapWithSandboxArgv(
    command: string,
    binShell?: string,
    customConfig?: Partial<SandboxRuntimeConfig>,
    abortSignal?: AbortSignal,
    _cwd?: string,
    options?: t.WrapWithSandboxOptions,
  ): Promise<{ argv: string[]; env: NodeJS.ProcessEnv }> {
    const wrapped = await session.wrap(command, { ...options, binShell, customConfig }, abortSignal)
    session.commands.add(wrapped)
    return { argv: wrapped.argv, env: process.env }
  },

  async spawnSandboxed(command: string, options: t.SpawnSandboxedOptions = {}): Promise<t.SandboxedProcess> {
    if (options.cwd) requireDirectory(options.cwd)
    const wrapped = await session.wrap(command, options)
    return start(wrapped, options, options.customConfig?.credentials ?? session.config?.credentials)
  },

  /** Call it when a wrapped command has ended. Once all have, only the latest 256 can be run again. */
  cleanupAfterCommand: (): void => session.commands.noteOneFinished(),

  /** Further hosts for the commands with that id, of 22 characters or more. No other command can claim it. */
  registerCommandNetworkLists: (commandId: string, lists: { allowedDomains?: string[] }): void =>
    session.setList(commandId, lists.allowedDomains ?? []),
  unregisterCommandNetworkLists: (commandId: string): void => session.removeList(commandId),

  /** The ask callback may answer `{ allow: false, reason }`. */
  askCallbackDenyReason: true as const,

  getSandboxViolationStore: (): SandboxViolationStore => store,

  /** `command` is the `commandId`, if it was given one. */
  annotateStderrWithSandboxFailures: (command: string, stderr: string): string =>
    stderr + session.manager.annotation(command),

  /** What the settings have asked for in vain since `initialize`, up to 1000. The package itself prints nothing. */
  getWarnings: (): string[] => [...session.warnings],

  isSupportedPlatform: (): boolean => addon.isSupportedPlatform(),
  /** True from the first call of `initialize` or `updateConfig`. If `initialize` fails, so does each wrap. */
  isSandboxingEnabled: (): boolean => session.config !== undefined,
  waitForNetworkInitialization: (): Promise<boolean> => session.isRunning(),

  /** The arguments have no effect here. */
  checkDependencies: (
    _ripgrep?: { command: string; args?: string[] },
    _options?: t.CheckDependenciesOptions,
  ): t.SandboxDependencyCheck => session.manager.checkSync(),
  /** The arguments have no effect here. */
  checkDependenciesAsync: (
    _ripgrep?: { command: string; args?: string[] },
    _options?: t.CheckDependenciesOptions,
  ): Promise<t.SandboxDependencyCheck> => session.manager.check(),

  /** A change to this object is applied as an update when the next command is wrapped. */
  getConfig: (): SandboxRuntimeConfig | undefined => session.config,
  getFsReadConfig: (): t.FsReadRestrictionConfig => readRestrictionsOf(session.config),
  getFsWriteConfig: (): t.FsWriteRestrictionConfig => writeRestrictionsOf(session.config),
  getNetworkRestrictionConfig: (): t.NetworkRestrictionConfig => networkRestrictionsOf(session.config),
  getAllowUnixSockets: (): string[] | undefined => session.config?.network?.allowUnixSockets,
  getAllowLocalBinding: (): boolean | undefined => session.config?.network?.allowLocalBinding,
  getAllowMachLookup: (): string[] | undefined => session.config?.network?.allowMachLookup,
  getIgnoreViolations: (): Record<string, string[]> | undefined => session.config?.ignoreViolations,
  getEnableWeakerNestedSandbox: (): boolean | undefined => session.config?.enableWeakerNestedSandbox,
  /** The patterns in `allowWrite` that grant nothing. */
  getLinuxGlobPatternWarnings: (): string[] => session.manager.ineffectivePatterns(),

  /** @deprecated The proxy has no port on the host. This is `network.httpProxyPort`. */
  getProxyPort: (): number | undefined => session.config?.network?.httpProxyPort,
  /** @deprecated The proxy has no port on the host. This is `network.socksProxyPort`. */
  getSocksProxyPort: (): number | undefined => session.config?.network?.socksProxyPort,
  /** @deprecated Always undefined: the proxy knows a command by its sandbox, and asks for no password. */
  getProxyAuthToken: (): string | undefined => undefined,
  /** @deprecated Always undefined: the proxy listens inside each sandbox. */
  getLinuxHttpSocketPath: (): string | undefined => undefined,
  /** @deprecated Always undefined: the proxy listens inside each sandbox. */
  getLinuxSocksSocketPath: (): string | undefined => undefined,
  /** @deprecated Always undefined: the key stays in the proxy. To know the authority, set `tlsTerminate.caCertPath`. */
  getMitmCA: (): undefined => undefined,
  /** @deprecated It throws: secrets stay in the launcher and the proxy. */
  getSentinelRegistry: (): never => absent('getSentinelRegistry'),
  /** @deprecated It throws: secrets stay in the launcher and the proxy. */
  getAwsPairRegistry: (): never => absent('getAwsPairRegistry'),
  /** @deprecated It throws: secrets stay in the launcher and the proxy. */
  getMaskedFileStore: (): never => absent('getMaskedFileStore'),
  /** @deprecated It is for Windows. */
  getWindowsBackend: (): undefined => undefined,
  /** @deprecated It is for Windows. */
  getWindowsProfileRead: (): undefined => undefined,
  /** @deprecated It is for Windows. */
  getWindowsProfileReadRefresh: (): undefined => undefined,
  /** @deprecated It is for Windows. */
  getWindowsProfileReadWarnings: (): never[] => [],
}
