// usage: node mcp_client.mjs DIRECTORY SERVER_COMMAND...
// Has a filesystem server write and read a file in DIRECTORY, and prints what it read.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'

const [directory, command, ...args] = process.argv.slice(2)
const client = new Client({ name: 'test', version: '1' })
await client.connect(new StdioClientTransport({ command, args, env: process.env }))
const path = `${directory}/note`
await client.callTool({ name: 'write_file', arguments: { path, content: 'hello' } })
const { content } = await client.callTool({ name: 'read_text_file', arguments: { path } })
console.log(content[0].text)
await client.close()
