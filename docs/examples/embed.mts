// usage: node embed.mjs COMMAND HOST
// Runs COMMAND, which may write here and reach HOST.
import { exec } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { SandboxManager, type SandboxRuntimeConfig } from 'srt-sandbox'

const [command = 'true', approved] = process.argv.slice(2)
const config: SandboxRuntimeConfig = {
  network: { allowedDomains: [], deniedDomains: [] },
  filesystem: { denyRead: ['~/.ssh'], allowWrite: ['.'], denyWrite: [] },
}
await SandboxManager.initialize(config, async ({ host }) => host === approved || { allow: false, reason: 'not today' })

const commandId = randomUUID()
const line = await SandboxManager.wrapWithSandbox(command, undefined, undefined, undefined, { commandId })
exec(line, async (_error, stdout, stderr) => {
  process.stdout.write(stdout)
  console.error(SandboxManager.annotateStderrWithSandboxFailures(commandId, stderr))
  SandboxManager.cleanupAfterCommand()
  await SandboxManager.reset()
})
