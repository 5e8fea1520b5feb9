import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { accessSync, constants as fileConstants, statSync } from 'node:fs'
import { constants } from 'node:os'
import { resolve as absolute } from 'node:path'
import { Readable } from 'node:stream'
import { setImmediate } from 'node:timers/promises'
import type { CredentialsConfig } from './config.js'
import type { Command } from './native.js'
import type { SandboxedProcess, SpawnSandboxedOptions } from './types.js'

const usualVariables =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\w+|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|CLAUDE_(CODE_)?TMPDIR)$/

/** The launcher needs the real value of a variable to mask it. */
function inheritedVariables(credentials?: CredentialsConfig): NodeJS.ProcessEnv {
  const isMasked = (variable: string): boolean =>
    !!credentials?.envVars?.some(({ name, mode }) => name === variable && mode === 'mask')
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => usualVariables.test(name) || isMasked(name)))
}

/** The error of `spawn` would blame the launcher. */
export function requireDirectory(path: string): void {
  if (!statSync(path).isDirectory()) throw new Error(`${path} is not a directory`)
  accessSync(path, fileConstants.X_OK)
}

/** Node.js drains a child's own streams when it exits. By then no more than a pipe's worth is left to keep. */
function keptOutput(child: ChildProcess, source: Readable): Readable {
  const output = new Readable({ read: () => source.resume() })
  source.on('data', (piece) => {
    if (!output.push(piece) && child.exitCode === null && child.signalCode === null) source.pause()
  })
  source.once('end', () => output.push(null)).once('error', (error) => output.destroy(error))
  return output.once('close', () => source.destroy())
}

let latestTurn = Promise.resolve()

/** Each `spawn` blocks, so a burst of them would leave the questions of the first commands unanswered. */
function awaitTurn(): Promise<void> {
  latestTurn = latestTurn.then(() => setImmediate())
  return latestTurn
}

/** Releases `command` when it has ended. */
export async function start(
  command: Command,
  { cwd, env, timeoutMs }: SpawnSandboxedOptions,
  credentials?: CredentialsConfig,
): Promise<SandboxedProcess> {
  const [launcher, ...words] = command.argv
  const options = { cwd: absolute(cwd ?? ''), env: { ...inheritedVariables(credentials), ...env } }
  await awaitTurn()
  const child = spawn(launcher, words, options)
  const kill = (): void => void child.kill('SIGKILL')
  let timedOut = false
  const expire = (): void => {
    timedOut = true
    kill()
  }
  const timer = timeoutMs ? setTimeout(expire, Math.min(Math.max(timeoutMs, 1), 2 ** 31 - 1)).unref() : undefined
  child.once('exit', () => clearTimeout(timer))
  const ended = new Promise<{ exitCode: number; timedOut: boolean }>((resolve) => {
    child.once('close', (code, signal) => {
      command.release()
      resolve({ exitCode: signal ? 128 + constants.signals[signal] : Number(code), timedOut })
    })
  })
  await once(child, 'spawn')

  const { stdin } = child
  const [stdout, stderr] = [keptOutput(child, child.stdout), keptOutput(child, child.stderr)]
  const closed = [stdout, stderr].map((stream) => new Promise((resolve) => stream.once('close', resolve)))
  stdin.on('error', () => {}) // A command need not read its input.
  return {
    pid: Number(child.pid),
    stdin,
    stdout,
    stderr,
    kill,
    async wait() {
      for (const stream of [stdout, stderr]) if (stream.readableFlowing === null) stream.resume()
      await ended
      for (const stream of [stdout, stderr]) stream.resume() // A reader may have paused it for good.
      await Promise.all(closed)
      return ended
    },
    dispose() {
      kill()
      for (const stream of [stdin, stdout, stderr]) stream.destroy()
    },
  }
}
