// From a call of wrapWithSandbox to the library's options, and how long the result stays good.
import { isDeepStrictEqual } from 'node:util'
import type { Deciders } from './answers.js'
import type { SandboxRuntimeConfig } from './config.js'
import { meanTheSame } from './defaults.js'
import { addon, type Command } from './native.js'
import { invalid, settingsText } from './schemas.js'

const keysWithoutEffect = new Set(
  'default allowPty allowAppleEvents enableWeakerNetworkIsolation bwrapPath socatPath javaAgentJarPath ripgrep seccomp windows allowLocalBinding allowMachLookup ruleCallbacks'.split(
    ' ',
  ),
)

function changes(prefix: string, wanted: object, present: object = {}): Record<string, unknown> {
  const isChange = ([key, value]: [string, unknown]): boolean =>
    !keysWithoutEffect.has(key) && !meanTheSame(prefix + key, value, Reflect.get(present, key))
  return Object.fromEntries(Object.entries(wanted).filter(isChange))
}

/**
 * Programs pass whole copies of their settings, and the library refuses a key that one command cannot change.
 * `inForce` is the text that it was given.
 */
export function overridesFor(
  custom: Partial<SandboxRuntimeConfig> | undefined,
  inForce: string,
  { filter, network }: Deciders,
): string {
  if (!custom) return ''
  const { filterRequest = filter, ruleCallbacks = network?.ruleCallbacks } = custom.network ?? {}
  if (filterRequest !== filter || !isDeepStrictEqual(ruleCallbacks, network?.ruleCallbacks)) {
    throw invalid('network', 'a callback cannot be set for one command')
  }
  const [{ network: wanted = {}, git = {}, ...rest }, present] = [JSON.parse(settingsText(custom)), JSON.parse(inForce)]
  const inSections = { network: changes('network.', wanted, present.network), git: changes('git.', git, present.git) }
  return JSON.stringify({ ...changes('', rest, present), ...inSections })
}

export function findShell(name: string): string {
  const found = addon.findProgram(name, process.env.PATH ?? '/usr/bin:/bin')
  if (!found) throw new Error(`Shell '${name}' not found in PATH`)
  return found.startsWith('/') ? found : `${process.cwd()}/${found}`
}

/** Otherwise `spawn` would throw E2BIG, and name no cause. */
export function requireRoomFor(what: string, word: string): void {
  const [size, limit] = [Buffer.byteLength(word), 128 * 1024 - 1]
  if (size <= limit) return
  const error = new Error(`${what} takes ${size} bytes, and one argument of a program can have ${limit}`)
  throw Object.assign(error, { code: 'command_too_long' })
}

/** We never learn when a command line was last run, so the latest are kept, and more while some may be running. */
export class WrappedCommands {
  static readonly #keptWhenIdle = 256
  static readonly #keptAtMost = 8192
  readonly #commands: Command[] = []
  #unfinished = 0

  add(command: Command): void {
    this.#commands.push(command)
    this.#unfinished++
    this.#keep(WrappedCommands.#keptAtMost)
  }

  noteOneFinished(): void {
    this.#unfinished = Math.max(0, this.#unfinished - 1)
    if (this.#unfinished === 0) this.#keep(WrappedCommands.#keptWhenIdle)
  }

  clear(): void {
    this.#unfinished = 0
    this.#keep(0)
  }

  #keep(count: number): void {
    while (this.#commands.length > count) this.#commands.shift()?.release()
  }
}
