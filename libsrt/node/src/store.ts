import { addon, type Store } from './native.js'
import type { SandboxViolationEvent } from './types.js'

type Listener = (violations: SandboxViolationEvent[]) => void

/** The latest 100 violations, and up to 1000 of each command, which other commands do not crowd out. */
export class SandboxViolationStore {
  readonly #store: Store
  readonly #listeners = new Set<Listener>()
  #announced = 0

  constructor()
  /** @internal */
  constructor(store: Store)
  constructor(store: Store = addon.createStore()) {
    this.#store = store
  }

  addViolation({ line, command, encodedCommand, timestamp }: SandboxViolationEvent): void {
    this.#store.add(line, Buffer.from(encodedCommand ?? '', 'base64').toString(), command ?? '', timestamp.getTime())
    this.#announceNew()
  }

  /** The oldest comes first. */
  getViolations(limit?: number): SandboxViolationEvent[] {
    return this.#store.latest().slice(limit ? -limit : 0)
  }

  getCount(): number {
    return this.#store.latest().length
  }

  /** Clearing leaves it. */
  getTotalCount(): number {
    return this.#store.total()
  }

  /** By its `commandId`, if it was given one. When a command has exited, all of its violations are here. */
  getViolationsForCommand(command: string): SandboxViolationEvent[] {
    return this.#store.ofCommand(command)
  }

  clear(): void {
    this.#announceNew()
    this.#store.clear()
    this.#announce([])
  }

  /** Calls `listener` now and after each change, until the result is called. What it throws later is ignored. */
  subscribe(listener: Listener): () => void {
    this.#announceNew()
    listener(this.getViolations())
    if (this.#listeners.size === 0) this.#store.watch(() => this.#announceNew())
    this.#listeners.add(listener)
    return () => {
      this.#listeners.delete(listener)
      if (this.#listeners.size === 0) this.#store.unwatch()
    }
  }

  /** Several may have come since we last ran, and each gets its call. */
  #announceNew(): void {
    const total = this.#store.total()
    const count = total - this.#announced
    this.#announced = total
    if (count === 0 || this.#listeners.size === 0) return
    const latest = this.#store.latest()
    for (let end = Math.max(1, latest.length - count + 1); end <= latest.length; end++)
      this.#announce(latest.slice(0, end))
  }

  #announce(violations: SandboxViolationEvent[]): void {
    for (const listener of this.#listeners) {
      try {
        listener(violations)
      } catch {
        // There is nobody to tell, and the other listeners are still owed their call.
      }
    }
  }
}
