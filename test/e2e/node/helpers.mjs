import { exec } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'

export const settings = (network = {}, filesystem = {}, others = {}) => ({
  network: { allowedDomains: [], deniedDomains: [], ...network },
  filesystem: { denyRead: [], allowWrite: [], denyWrite: [], ...filesystem },
  ...others,
})

export const curl = (words) => `curl -s --noproxy '' -w ' %{http_code}' ${words}`

/** The ids of the processes that the main thread has started. */
export const children = () => readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').match(/\d+/g) ?? []

export async function until(holds) {
  while (!(await holds())) await new Promise((go) => setTimeout(go, 10))
}

/** An origin at the same port of each address, which tells what it got. Returns the port. */
export async function serve(addresses = ['127.0.0.2'], make = createServer) {
  const respond = async (request, response) => {
    const body = Buffer.concat(await request.toArray())
    const extra = Object.entries(request.headers).filter(([name]) => name.startsWith('x-'))
    response.setHeader('set-cookie', ['a', 'b'])
    response.end(JSON.stringify([request.url, Object.fromEntries(extra), body.length > 99 ? body.length : `${body}`]))
  }
  let port = 0
  for (const address of addresses) {
    const server = make(respond).listen(port, address).unref()
    await once(server, 'listening')
    port = server.address().port
  }
  return port
}

let count = 0

/** Gives a function that runs a command, and returns how it went and its violations. */
export const runner =
  (manager) =>
  async (command, { commandId = `command-${count++}`, commandText, shell, custom } = {}) => {
    const line = await manager.wrapWithSandbox(command, shell, custom, undefined, { commandId, commandText })
    const [status, stdout] = await new Promise((resolve) =>
      exec(line, (error, text) => resolve([error?.code ?? 0, text])),
    )
    manager.cleanupAfterCommand()
    const violations = manager.getSandboxViolationStore().getViolationsForCommand(commandId)
    return { status, stdout, lines: violations.map(({ line }) => line) }
  }
