// usage: node wrapped.mjs MODULE SETTINGS
// For each line of input, wraps `true` in that way, runs it, and prints the milliseconds that both took.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'

const { SandboxManager } = await import(process.argv[2])
await SandboxManager.initialize(JSON.parse(process.argv[3]))
const ways = {
  '(shell)': async () => spawn(await SandboxManager.wrapWithSandbox('true'), { shell: true }),
  '(argv)': async () => {
    const { argv, env } = await SandboxManager.wrapWithSandboxArgv('true')
    return spawn(argv[0], argv.slice(1), { env })
  },
}
for await (const way of createInterface(process.stdin)) {
  const began = performance.now()
  const [status] = await once(await ways[way](), 'close')
  SandboxManager.cleanupAfterCommand()
  console.log(status === 0 ? performance.now() - began : `exit status ${status}`)
}
await SandboxManager.reset()
