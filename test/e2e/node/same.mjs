// Prints what each member gives. It is run with either package, and only the import is changed.
import { execFileSync, execSync } from 'node:child_process'
import fs from 'node:fs'
import * as srt from 'srt-sandbox'
import { curl, runner, serve, settings } from './helpers.mjs'

const { SandboxManager: manager, SandboxViolationStore, SandboxRuntimeConfigSchema } = srt
const run = runner(manager)
const port = await serve([2, 3, 4, 5, 6].map((last) => `127.0.0.${last}`))
const results = {}

async function note(name, action) {
  try {
    results[name] = (await action()) ?? null
  } catch (error) {
    results[name] = {
      threw: error.name === 'AbortError' || error instanceof srt.SandboxInitializeConflictError ? error.code : true,
    }
  }
}

const status = async (command, options) => {
  const { stdout, lines } = await run(curl(command), options)
  return [stdout.slice(-3), lines]
}

async function noteGetters(when) {
  const names = `isSupportedPlatform isSandboxingEnabled waitForNetworkInitialization getConfig getFsReadConfig
    getNetworkRestrictionConfig getAllowUnixSockets getAllowLocalBinding getAllowMachLookup getIgnoreViolations
    getEnableWeakerNestedSandbox getLinuxGlobPatternWarnings getWindowsBackend getWindowsProfileReadWarnings`
  for (const name of names.split(/\s+/)) await note(`${name} ${when}`, () => manager[name]())
  await note(`getFsWriteConfig ${when}`, () => {
    const { allowOnly, ...rest } = manager.getFsWriteConfig()
    return [allowOnly.filter((path) => !/dtrace|autofs|^\/private/.test(path)), rest] // Those are of macOS.
  })
}

async function withoutProxy() {
  await note('dependencies', async () => [
    manager.checkDependencies().errors,
    (await manager.checkDependenciesAsync()).errors,
  ])
  await note('reasons', () => manager.askCallbackDenyReason)
  await note('wsl', () => srt.getWslVersion())
  await note('wrap before initialize', async () => (await run('echo hi; touch file')).status)
  await note('schema', () => SandboxRuntimeConfigSchema.parse(settings({ allowedDomains: ['a.test'] })))
  await note(
    'bad schema',
    () => SandboxRuntimeConfigSchema.safeParse(settings({ allowedDomains: [5] })).error.issues[0].path,
  )
  await note('violation of no command', () => {
    const store = new SandboxViolationStore()
    store.addViolation({ line: 'a', command: null, encodedCommand: null, timestamp: new Date() })
    return store.getCount()
  })
  await note('own store', () => {
    const [store, sizes] = [new SandboxViolationStore(), []]
    const stop = store.subscribe((list) => sizes.push(list.length))
    for (let index = 0; index < 102; index++) {
      store.addViolation({
        line: `<a>${index}`,
        command: 'c',
        encodedCommand: btoa(`k${index}`),
        timestamp: new Date(index),
      })
    }
    const seen = [store.getViolations(2), store.getViolationsForCommand('k7'), store.getCount()]
    store.clear()
    stop()
    store.clear()
    return [seen, sizes, store.getTotalCount()]
  })
}

async function commands() {
  await note('files', async () => (await run('echo a > made; cat made; cat secret; echo b > kept; cat kept')).stdout)
  await note('exit status', () => run('exit 7'))
  await note('shell', () => run('echo "[$BASH_VERSION]"', { shell: 'sh' }))
  await note('no such shell', () => run('true', { shell: 'no-such-shell' }))
  await note('directory named like the shell', () => {
    const { PATH } = process.env
    fs.mkdirSync('path/bash', { recursive: true })
    process.env.PATH = `${process.cwd()}/path:${PATH}`
    return run('echo a').finally(() => Object.assign(process.env, { PATH }))
  })
  await note('null id', async () =>
    Boolean(await manager.wrapWithSandbox('true', null, null, null, { commandId: null, commandText: null })),
  )
  manager.cleanupAfterCommand()
  await note('aborted', () => manager.wrapWithSandbox('true', undefined, undefined, AbortSignal.abort()))
  await note('custom', async () => (await run('touch other', { custom: settings() })).status)
  await note('copied', () => run('echo a', { custom: { ...manager.getConfig(), allowPty: true } }))
  await note('default spelt out', () => run('echo a', { custom: { enableWeakerNestedSandbox: false } }))
  await note('argv', async () => {
    const { argv, env } = await manager.wrapWithSandboxArgv(`echo "it's" $((1 + 1))`)
    const outputs = [1, 2].map(() => execFileSync(argv[0], argv.slice(1), { env, encoding: 'utf8' }))
    manager.cleanupAfterCommand()
    return outputs
  })
  await note('argv elsewhere', async () => {
    const [here, cwd] = [process.cwd(), process.env.HOME]
    const script = `cat ${here}/secret; touch a && echo there; touch ${here}/a && echo here; true`
    const { argv, env } = await manager.wrapWithSandboxArgv(script, undefined, undefined, undefined, cwd)
    const output = execFileSync(argv[0], argv.slice(1), { env, cwd, encoding: 'utf8' })
    manager.cleanupAfterCommand()
    return output
  })
  await note('sync', async () => {
    const output = execSync(await manager.wrapWithSandbox('echo sync'), { encoding: 'utf8' })
    manager.cleanupAfterCommand()
    return output
  })
}

async function hosts(asked) {
  for (const last of [2, 3, 4, 7, 8, 9, 10]) await note(`host ${last}`, () => status(`127.0.0.${last}:${port}/`))
  await note('asked', () => asked.splice(0))
  await note('ignored', () => status('127.0.0.9:1/', { commandText: 'quiet' }))
  await note('annotation', async () => {
    await run(curl('127.0.0.9:1/'), { commandId: 'mine', commandText: 'my text' })
    const [{ timestamp, ...rest }] = manager.getSandboxViolationStore().getViolations(1)
    return [
      rest,
      timestamp instanceof Date,
      ...['mine', 'other'].map((id) => manager.annotateStderrWithSandboxFailures(id, 'E')),
    ]
  })

  const commandId = 'x'.repeat(22)
  manager.registerCommandNetworkLists(commandId, { allowedDomains: ['127.0.0.4', '127.0.0.9'] })
  await note('listed', () => status(`127.0.0.4:${port}/`, { commandId }))
  await note('listed for another', () => status(`127.0.0.4:${port}/`))
  manager.unregisterCommandNetworkLists(commandId)
  await note('no longer listed', () => status(`127.0.0.4:${port}/`, { commandId }))
  await note('short id', () => manager.registerCommandNetworkLists('x', { allowedDomains: ['a.test'] }))
  await note('bad list', () => manager.registerCommandNetworkLists(commandId, { allowedDomains: ['a b'] }))
}

async function plainSession() {
  for (const name of ['secret', 'kept']) fs.writeFileSync(name, `${name}\n`)
  const config = settings(
    { allowedDomains: ['127.0.0.2'], deniedDomains: ['127.0.0.9'], allowLocalBinding: true },
    { denyRead: ['secret', { path: 'a*', literal: true }], allowWrite: ['.'], denyWrite: ['kept/**'] },
    { ignoreViolations: { quiet: ['127.0.0.9'] } },
  )
  const asked = []
  const answers = { 3: true, 4: { allow: false, reason: 'not <today>\n' }, 8: 'yes', 10: false }
  const ask = async (place) => {
    asked.push(place)
    return answers[place.host.split('.')[3]] ?? Promise.reject(new Error('broken'))
  }
  const starting = [manager.initialize(config, ask), manager.initialize(config, ask)]
  const early = [manager.isSandboxingEnabled(), manager.getConfig() === config]
  await note('conflict', () => manager.initialize(settings()))
  await note('while starting', () => early)
  await Promise.all(starting)
  await noteGetters('while running')
  await commands()
  await hosts(asked)
  manager.updateConfig(settings({ allowedDomains: ['127.0.0.4'], strictAllowlist: true }, { default: 'allow' }))
  for (const last of [2, 3, 4]) await note(`host ${last} after an update`, () => status(`127.0.0.${last}:${port}/`))
  await noteGetters('after an update')
  await manager.reset()
  await noteGetters('after a reset')
}

async function changedSession() {
  const config = settings({ allowedDomains: ['127.0.0.2'] })
  const outcome = async () => [(await run('cat secret')).stdout, await status(`127.0.0.2:${port}/`)]
  await manager.initialize(config)
  config.network.allowedDomains.length = 0
  config.filesystem.denyRead.push('secret')
  await note('changed in place', outcome)
  manager.updateConfig(config)
  config.network.allowedDomains.push('127.0.0.2')
  config.filesystem.denyRead.length = 0
  await note('changed after an update', async () => [manager.getNetworkRestrictionConfig(), await outcome()])
  manager.getConfig().network.allowedDomains.push('127.0.0.2')
  await note('copy changed in place', outcome)
  await manager.reset()
}

async function filterSession() {
  const seen = []
  const filterRequest = async (request, { rawHeaders, unshownBody, ...info }) => {
    const body = [request.body === null, await request.text(), await unshownBody?.()]
    seen.push([request.method, request.url, request.headers.get('x-b'), rawHeaders.slice(0, 2), info, body])
    if (request.url.endsWith('/deny')) return { action: 'deny', reason: 'no way', status: 451 }
    if (request.url.endsWith('/plain')) return { action: 'deny', status: 200 }
    if (request.url.endsWith('/throw')) throw new Error('broken')
    const setHeaders = [
      ['x-a', '1'],
      ['x-a', request.url.endsWith('/split') ? '\r\nb: c' : '2'],
      ['content-length', '0'],
    ]
    return {
      action: 'allow',
      setHeaders,
      removeHeaders: ['X_B'],
      onResponse: (code, headers) => seen.push([code, headers['set-cookie']]),
    }
  }
  for (const allowPlaintextHeaderSet of [true, false]) {
    await manager.initialize(settings({ allowedDomains: ['127.0.0.2'], filterRequest, allowPlaintextHeaderSet }))
    const origin = `127.0.0.2:${port}`
    const whole = allowPlaintextHeaderSet ? [`-H 'X-B: 1' -d body ${origin}/a?b`, `-X GET -d x ${origin}/`] : []
    for (const words of [...whole, `${origin}/deny`, `${origin}/plain`]) await note(words, () => run(curl(words)))
    for (const words of ['/', '/throw', '/split', '/a/../b --path-as-is', '/ -X TRACE']) {
      await note(`filter ${words} ${allowPlaintextHeaderSet}`, async () => (await status(origin + words))[0])
    }
    await manager.reset()
  }
  await note('filtered', () => seen)
}

async function ruleSession() {
  const seen = []
  const ask = ({ request, rules, ...rest }) => {
    seen.push([rest, request?.url, rules.map(({ reason, yesLasts }) => [reason, yesLasts])])
    return rest.path?.endsWith('yes') || 'nope'
  }
  const holds = async (when, request) => when.body === (await request.text())
  await manager.initialize(
    settings({
      allowedDomains: ['127.0.0.2'],
      tlsTerminate: {},
      allowRead: ['127.0.0.5/ok'],
      askRead: ['127.0.0.6'],
      askWrite: [{ path: '127.0.0.2/ask/**', reason: 'why', yesLasts: 'session' }],
      denyWrite: [{ path: '127.0.0.2/when', when: { body: 'bad' } }],
      ruleCallbacks: { ask, holds },
    }),
  )
  const requests = [
    '2/ask/yes?a -d x',
    '2/ask/no -d x',
    '2/ask/no',
    `2/ask/no -H 'X-HTTP-Method-Override: PUT'`,
    '2/when -d bad',
    '2/when -d good',
    '5/other',
    '6/',
  ]
  for (const words of requests) await note(`rule ${words}`, () => status(`127.0.0.${words.replace('/', `:${port}/`)}`))
  await note('rules asked', () => seen)
  await manager.reset()
}

await noteGetters('at first')
for (const part of [withoutProxy, plainSession, changedSession, filterSession, ruleSession]) await part()
console.log(JSON.stringify(results).replaceAll(port, 'PORT').replaceAll('"port":PORT', '"port":0'))
