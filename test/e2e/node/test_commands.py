"""What a wrapped command gets from its session."""


def test_a_sentinel_that_one_command_saves_works_in_the_next_until_a_reset(node, place):
    place["env"].update(KEY="real-value-of-the-key", OTHER="real-value-of-another")
    node("""
    const seen = []
    const { createServer } = await import('node:http')
    const port = await serve(['127.0.0.2'], (respond) =>
      createServer(respond).on('request', ({ headers }) => seen.push(headers['x-key'])))
    fs.writeFileSync('../token', 'real-value-of-the-file')
    const credentials = { allowPlaintextInject: true, files: [{ path: '../token', mode: 'mask' }],
                          envVars: [{ name: 'KEY', mode: 'mask' }, { name: 'OTHER', mode: 'mask' }] }
    const config = settings({ allowedDomains: ['127.0.0.2'] }, { allowWrite: ['.'] }, { credentials })
    const send = async () => {
      await run(curl(`-H "x-key: $(cat saved)" 127.0.0.2:${port}`))
      return seen.pop()
    }
    await manager.initialize(config)
    await run('echo $KEY $OTHER $(cat ../token) > saved')
    assert.equal(await send(), 'real-value-of-the-key real-value-of-another real-value-of-the-file')
    await manager.reset()
    await manager.initialize(config)
    assert.equal(await send(), fs.readFileSync('saved', 'utf8').trim())
    """)


def test_a_running_command_has_no_network_once_reset_is_under_way(node):
    node("""
    const port = await serve()
    await manager.initialize(settings({ allowedDomains: ['127.0.0.2'] }))
    const get = curl(`-o /dev/null 127.0.0.2:${port}`)
    const child = await manager.spawnSandboxed(`${get}; read; ${get}`)
    assert.equal(`${await once(child.stdout, 'data')}`, ' 200')
    const [proxy] = children().filter((id) => fs.readFileSync(`/proc/${id}/comm`, 'utf8') === 'srt-proxy\\n')
    const socket = fs.readFileSync(`/proc/${proxy}/cmdline`, 'utf8').match(/[^\\0]+\\.sock/)[0]
    const isListening = () =>  // A connection that was accepted has the same path, and no flag.
      new RegExp(` 00010000 .* ${socket}$`, 'm').test(fs.readFileSync('/proc/net/unix', 'utf8'))
    assert.ok(isListening())
    const done = manager.reset()
    await until(() => !isListening())
    child.stdin.end('go\\n')
    assert.equal(`${await child.stdout.toArray()}`, ' 000')
    await done
    """)


def test_a_command_that_no_argument_can_hold_is_refused_when_it_is_wrapped(node):
    node("""
    await manager.initialize(settings())
    const [longest, tooLong] = [`#${'a'.repeat(131070)}`, `#a${'é'.repeat(65535)}`]
    assert.equal((await (await manager.spawnSandboxed(longest)).wait()).exitCode, 0)
    await assert.rejects(manager.wrapWithSandbox(longest), { code: 'command_too_long' })
    for (const wrap of ['wrapWithSandboxArgv', 'spawnSandboxed']) {
      await assert.rejects(manager[wrap](tooLong), { code: 'command_too_long' })
    }
    """)


def test_a_spawned_command_gets_the_hosts_choice_of_temporary_directory_and_no_bashrc(node, place):
    """Its input is a socket, and it inherits no SHLVL."""
    place["env"]["CLAUDE_CODE_TMPDIR"] = "/dev/shm/chosen"
    node("""
    fs.writeFileSync(`${process.env.HOME}/.bashrc`, 'echo bashrc')
    await manager.initialize(settings())
    const child = await manager.spawnSandboxed('echo $TMPDIR')
    assert.equal(`${await child.stdout.toArray()}`, '/dev/shm/chosen\\n')
    const late = await manager.spawnSandboxed('sleep 600', { timeoutMs: -1 })
    assert.ok((await late.wait()).timedOut)
    """)


def test_a_command_attaches_on_demand_unless_the_proxy_needs_it_at_once(node):
    node("""
    for (const [network, reportsWrites, waits] of [[{}, false, true], [{ tlsTerminate: {} }, false, false],
                                                   [{}, true, false]]) {
      await manager.initialize(settings(network), undefined, reportsWrites)
      const { argv } = await manager.wrapWithSandboxArgv('true')
      assert.equal(argv.includes('--proxy-on-demand'), waits)
      await run(curl('http://refused.test'))
      assert.match(manager.getSandboxViolationStore().getViolations().at(-1).line, /refused\\.test/)
      manager.getSandboxViolationStore().clear()
      await manager.reset()
    }
    """)
