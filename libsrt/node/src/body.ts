import { setImmediate } from 'node:timers/promises'
import type { Asked } from './native.js'

/** The body of a request, which the proxy shows only until its question is answered. */
export class Body {
  readonly #question: Asked
  #latestRead?: Promise<unknown>
  #stream?: ReadableStream<Uint8Array>

  constructor(question: Asked) {
    this.#question = question
  }

  /** Empty at the end. */
  async readPiece(): Promise<Buffer> {
    const read = this.#question.readBody()
    this.#latestRead = read
    const piece = await read
    if (!piece) throw new Error('the body can be read only while its request waits for a decision')
    return piece
  }

  stream(): ReadableStream<Uint8Array> {
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      const piece = await this.readPiece()
      if (piece.length === 0) return controller.close()
      controller.enqueue(piece)
    }
    this.#stream = new ReadableStream({ pull }, { highWaterMark: 0 })
    return this.#stream
  }

  /** Waits for a reader that a callback has started and not awaited, as one that logs does. */
  async untilLeftAlone(): Promise<void> {
    if (!this.#stream?.locked) return
    let awaited: Promise<unknown> | undefined
    do {
      awaited = this.#latestRead
      await awaited
      await setImmediate()
    } while (awaited !== this.#latestRead)
  }
}
