"""What the package promises beyond sandbox-runtime's behaviour."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from support.waiting import wait_until


def test_two_hundred_concurrent_commands_each_get_their_own_violations(node):
    node(
        """
    await manager.initialize(settings({}, { allowWrite: ['.'] }), async ({ host }) => ({ allow: false, reason: host }))
    const names = Array.from({ length: 200 }, (_, index) => `host-${index}.test`)
    const together = `touch $0; until test -e go; do sleep 0.5; done`
    const running = names.map((name) => run(`${together.replace('$0', name)}; curl -s ${name}:1 ${name}:2`))
    await until(() => names.every((name) => fs.existsSync(name)))
    fs.writeFileSync('go', '')
    const expected = names.map((name) => [1, 2].map((port) => `deny network-outbound ${name}:${port} (${name})`))
    assert.deepEqual((await Promise.all(running)).map(({ lines }) => lines), expected)
    """
    )


def test_a_filter_may_leave_a_body_being_read_and_is_not_shown_two_logins(node):
    node(
        """
    const port = await serve(['127.0.0.2'])
    const seen = []
    const filterRequest = async (request) => {
      request.text().then((text) => seen.push(text.length))
      return { action: 'allow', onResponse: (status, headers) => seen.push(status, 'content-length' in headers) }
    }
    await manager.initialize(settings({ allowedDomains: ['127.0.0.2'], filterRequest }))
    await run(`head -c 300000 /dev/zero | ${curl(`--data-binary @- 127.0.0.2:${port}/`)}`)
    await until(() => seen.length === 3)
    assert.deepEqual(seen, [300000, 200, true])
    const twice = `-H 'Authorization: a' -H 'Authorization: b' 127.0.0.2:${port}/`
    assert.match((await run(curl(twice))).stdout, / 400$/)
    """
    )


def test_a_synchronous_call_has_its_violations_and_is_never_left_waiting_for_a_callback(node):
    node(
        """
    await manager.initialize(settings({ deniedDomains: ['a.test'] }), async () => true, true)
    const command = 'touch /etc/x 2>&-; curl -s a.test b.test'
    execSync(await manager.wrapWithSandbox(command))
    const lines = manager.getSandboxViolationStore().getViolationsForCommand(command).map(({ line }) => line)
    assert.deepEqual(lines.filter((line) => !line.includes('utimensat')).sort(), [
      'deny network-outbound a.test:80 (host is on the deny list)',
      'deny network-outbound b.test:80 (the program that decides is busy)', 'deny openat /etc/x'])
    """
    )


@pytest.mark.parametrize(
    "fault", ["{ throw new Error('secret') }", "Promise.reject('secret')", "new Promise(() => {})", "1"]
)
def test_a_callback_that_fails_denies(node, fault):
    node(
        """
    const port = await serve()
    const bad = () => %s
    const open = { allowedDomains: ['127.0.0.2'], tlsTerminate: {} }
    const networks = [{}, { ...open, filterRequest: bad },
                      { ...open, askRead: ['127.0.0.2/a'], ruleCallbacks: { ask: bad } },
                      { ...open, denyRead: [{ path: '127.0.0.2/a', when: 1 }], ruleCallbacks: { holds: bad } }]
    for (const network of networks) {
      await manager.initialize(settings(network), bad, false, { callbackTimeoutMs: 300 })
      const { stdout, lines } = await run(curl(`127.0.0.2:${port}/a`))
      assert.ok(stdout.endsWith(' 403') && lines.length === 1 && !stdout.includes('secret'), stdout)
      await manager.reset()
    }
    """
        % fault
    )


@pytest.mark.parametrize("version", ["--http1.1", "--http2"])
def test_the_filter_reads_some_or_all_of_a_body_in_tls_and_sets_a_header(node, place, ca, tls_origin, version):
    place["env"]["NODE_EXTRA_CA_CERTS"] = str(ca.cert_path)
    node(
        """
    const seen = []
    const filterRequest = async (request, { scheme }) => {
      const wantsAll = request.url.endsWith('all')
      const bytes = wantsAll ? await request.arrayBuffer() : (await request.body.getReader().read()).value
      seen.push([scheme, bytes.byteLength === 5e6])
      return { action: 'allow', setHeaders: [['X-Key', 'é']] }
    }
    const tlsTerminate = { preferHttp2: true }
    await manager.initialize(settings({ allowedDomains: ['127.0.0.1'], tlsTerminate, filterRequest }))
    await run(`head -c 5000000 /dev/zero | ${curl('%s --data-binary @- %s{all,some}')}`)
    assert.deepEqual(seen, [['https', true], ['https', false]])
    """
        % (version, tls_origin.url("/"))
    )
    assert [(len(request.body), request.header("x-key")) for request in tls_origin.requests] == [(5_000_000, "é")] * 2


def test_a_body_too_large_to_judge_is_refused_and_a_client_that_leaves_aborts(node):
    node(
        """
    const port = await serve()
    let left
    const filterRequest = async (request) => {
      left = once(request.signal, 'abort')
      await (request.body ? request.arrayBuffer().catch(() => {}) : left)
      return { action: 'allow' }
    }
    await manager.initialize(settings({ allowedDomains: ['127.0.0.2'], filterRequest }))
    assert.match((await run(`head -c 70M /dev/zero | ${curl(`-T - 127.0.0.2:${port}/`)}`)).lines[0], /64 MiB/)
    await run(curl(`-m 1 127.0.0.2:${port}/`))
    const alive = setInterval(() => {}, 1000)
    await left
    clearInterval(alive)
    """
    )


def test_bad_settings_reject_with_the_name_of_the_key(node):
    node(
        """
    const bad = { 'network.allowedDomains.1': { allowedDomains: ['a.test', 5] },
                  'network.filterRequest': { filterRequest: 1 }, filterReqest: { filterReqest() {} },
                  'network.ruleCallbacks.hold': { ruleCallbacks: { hold() {} } } }
    const naming = (key) => (error) => error.code === 'invalid_config' && error.message.includes(`${key}: `)
    for (const [key, network] of Object.entries(bad)) {
      await assert.rejects(manager.initialize(settings(network)), naming(key))
    }
    await assert.rejects(run('true'), naming('network.ruleCallbacks.hold'))
    await assert.rejects(manager.initialize(settings({ allowRead: [{ path: 'a.test', when: /a/ }] })), naming('when'))
    assert.equal(manager.isSandboxingEnabled(), true)
    await manager.initialize(settings())
    assert.throws(() => manager.updateConfig(settings({ filterRequest() {} })), naming('network.filterRequest'))
    await assert.rejects(run('true', { custom: { network: { denyRead: ['a.test'] } } }), naming('network.denyRead'))
    manager.updateConfig(settings({ requireHostMatch: true }))
    assert.match(manager.getWarnings().join(), /requireHostMatch/)
    const envVars = [{ name: 'A', mode: 'mask', injectHosts: ['a.test'] }]
    assert.ok(srt.CredentialsConfigSchema.safeParse({ envVars }).success)
    """
    )


def test_without_a_proxy_a_command_has_its_file_rules_and_no_network_or_secret(node, place):
    place["env"]["KEY"] = "real-value"
    node(
        """
    const port = await serve()
    const credentials = { envVars: [{ name: 'KEY', mode: 'mask' }] }
    const network = { allowedDomains: ['127.0.0.2'], tlsTerminate: {} }
    await manager.initialize(settings(network, { allowWrite: ['.'] }, { credentials }))
    await manager.reset()
    assert.match((await run(`touch a && echo "[$KEY]" && ${curl(`127.0.0.2:${port}`)}`)).stdout, /^\\[]\\n.* 403$/s)
    """
    )


def test_no_change_of_settings_is_lost(node, place, ca):
    node("""
    for (const name of ['a', 'b', 'c']) fs.writeFileSync(name, name)
    const network = { tlsTerminate: { caCertPath: '%s', caKeyPath: '%s' } }
    const starting = manager.initialize(settings(network))
    manager.updateConfig(settings(network, { denyRead: ['a'] }))
    await starting
    const custom = manager.getConfig()
    custom.filesystem.denyRead.push('b')
    assert.equal((await run('cat a b c', { custom })).stdout, 'c')
    await manager.reset()
    assert.equal((await run(`cat a c ${network.tlsTerminate.caKeyPath}`)).stdout, 'c')
    custom.filesystem.denyRead.push('c')
    assert.equal((await run('cat c')).stdout, '')
    """ % (ca.cert_path, ca.key_path))


def test_a_spawned_command(node, place):
    place["env"].update(PRIVATE="private", KEY="real-value")
    node(
        """
    const credentials = { envVars: [{ name: 'KEY', mode: 'mask' }] }
    const network = { allowedDomains: ['a.test'], tlsTerminate: {} }
    await manager.initialize(settings(network, { allowWrite: ['.'], denyRead: ['secret'] }, { credentials }))
    fs.mkdirSync('sub')
    fs.writeFileSync('secret', 'secret')
    const script = 'cat > in; cat ../secret; echo "$A,$PRIVATE,${KEY:0:4}"; touch ../out; exit 3'
    const child = await manager.spawnSandboxed(script, { cwd: 'sub', env: { A: 'a' } })
    child.stdin.end('input')
    assert.equal(`${await child.stdout.toArray()}`, 'a,,fake\\n')
    assert.deepEqual(await child.wait(), { exitCode: 3, timedOut: false })
    assert.deepEqual([fs.readFileSync('sub/in', 'utf8'), fs.existsSync('out')], ['input', true])

    const slow = await manager.spawnSandboxed('yes & sleep 600', { timeoutMs: 200 })
    assert.deepEqual(await slow.wait(), { exitCode: 137, timedOut: true })
    await assert.rejects(manager.spawnSandboxed('true', { cwd: 'absent' }), /absent/)
    await assert.rejects(manager.spawnSandboxed('true', { cwd: 'secret' }), /secret is not a directory/)
    """
    )


def test_a_spawned_commands_output_is_kept_until_it_is_read_or_waited_for(node):
    node(
        """
    await manager.initialize(settings())
    const late = await manager.spawnSandboxed('head -c 100000 /dev/zero; echo error >&2')
    await until(() => !fs.existsSync(`/proc/${late.pid}`))
    assert.equal(Buffer.concat(await late.stdout.toArray()).length, 100000)
    assert.equal(`${await late.stderr.toArray()}`, 'error\\n')

    const heard = await manager.spawnSandboxed('head -c 5000000 /dev/zero; echo error >&2')
    let size = 0
    heard.stdout.on('data', (piece) => { size += piece.length })
    heard.stderr.pause()
    assert.deepEqual([(await heard.wait()).exitCode, size], [0, 5000000])

    const unheard = await manager.spawnSandboxed('yes')
    unheard.stdout.destroy()
    assert.notEqual((await unheard.wait()).exitCode, 0)
    """
    )


def test_a_proxy_that_has_died_is_noticed_and_can_be_replaced(node):
    node(
        """
    await manager.initialize(settings())
    process.kill(Number(children()[0]), 'SIGKILL')
    await until(() => manager.wrapWithSandbox('true').then(() => false, ({ code }) => code === 'proxy_failed'))
    assert.equal(await manager.waitForNetworkInitialization(), false)
    await manager.initialize(settings())
    assert.equal(await manager.waitForNetworkInitialization(), true)
    """
    )


def test_without_a_proxy_only_the_eight_latest_settings_are_kept(node):
    node(
        """
    const lineFor = (name) => {
      manager.updateConfig(settings({}, { denyRead: [name] }))
      return manager.wrapWithSandbox('true')
    }
    const lines = {}
    for (const name of 'abcdefghai') lines[name] = await lineFor(name)
    assert.equal(children().length, 8)
    for (const name of 'aci') execSync(lines[name])
    assert.throws(() => execSync(lines.b, { stdio: 'ignore' }))
    """
    )


def test_a_bad_change_in_place_fails_each_wrap_until_it_is_undone(node):
    node(
        """
    const config = settings()
    await manager.initialize(config)
    for (const [key, value] of Object.entries({ deniedResolvedAddresses: [5], filterRequest() {} })) {
      config.network[key] = value
      await assert.rejects(run('true'), { code: 'invalid_config', message: new RegExp(key) })
      await assert.rejects(manager.spawnSandboxed('true'), { code: 'invalid_config' })
      delete config.network[key]
      assert.equal((await run('true')).status, 0)
    }
    """
    )


def test_callbacks_follow_an_update_and_a_change_in_place(node):
    node(
        """
    const port = await serve()
    const denying = (reason) => ({
      allowedDomains: ['127.0.0.2'], tlsTerminate: {}, askRead: ['127.0.0.2/ask'],
      filterRequest: async () => ({ action: 'deny', reason }), ruleCallbacks: { ask: () => reason } })
    const reasons = async () => (await run(curl(`127.0.0.2:${port}/{,ask}`))).lines.join()
    await manager.initialize(settings(denying('first')))
    manager.updateConfig(settings(denying('second')))
    assert.match(await reasons(), /second.*second/)
    Object.assign(manager.getConfig().network, denying('third'))
    assert.match(await reasons(), /third.*third/)
    """
    )


@pytest.mark.parametrize(
    "before",
    [
        "await manager.initialize(settings()); manager.reset()",
        "manager.initialize(settings()); manager.reset()",
        """await manager.initialize(settings())
        process.kill(Number(children()[0]), 'SIGKILL')
        await until(() => manager.wrapWithSandbox('true').then(() => false, () => true))""",
    ],
    ids=["stopping", "starting and stopping", "dead"],
)
def test_calls_after_an_initialize_that_is_not_awaited_are_for_its_proxy(node, before):
    node(
        """
    const port = await serve(['127.0.0.2', '127.0.0.3'])
    const [commandId, filterRequest] = ['x'.repeat(22), async () => ({ action: 'allow' })]
    const config = settings({ filterRequest })
    %s
    const starting = manager.initialize(config)
    const early = manager.getConfig()
    manager.registerCommandNetworkLists(commandId, { allowedDomains: ['127.0.0.2'] })
    manager.updateConfig(settings({ filterRequest, allowedDomains: ['127.0.0.3'] }))
    await starting
    assert.match((await run(curl(`127.0.0.{2,3}:${port}/`), { commandId })).stdout, / 200.* 200$/)
    assert.equal(early, config)

    manager.reset()
    await manager.initialize(config)
    assert.match((await run(curl(`127.0.0.2:${port}/`), { commandId })).stdout, / 403$/)
    """
        % before
    )


@pytest.mark.parametrize("arguments", ["settings(), null, false, { callbackTimeoutMs: 0 }", "settings({ a: 1n })"])
def test_after_any_failure_of_initialize_sandboxing_is_enabled_and_nothing_is_wrapped(node, arguments):
    node(
        """
    await assert.rejects(manager.initialize(%s))
    await assert.rejects(run('true'))
    assert.equal(manager.isSandboxingEnabled(), true)
    """
        % arguments
    )


def test_one_command_may_spell_out_a_default_only_where_that_changes_nothing(node):
    node(
        """
    const refuses = (custom) => assert.rejects(run('true', { custom }), /cannot be set for one command/)
    await manager.initialize(settings({ tlsTerminate: { excludeDomains: [] } }))
    const network = { allowUnixSockets: [], allowAllUnixSockets: false, checkServerName: true, denyRead: [],
                      tlsTerminate: { preferHttp2: false } }
    const custom = { network, mandatoryDenySearchDepth: 3, ignoreViolations: {}, environment: { deny: [] },
                     git: { allowCommits: false } }
    assert.equal((await run('true', { custom })).status, 0)
    await manager.reset()

    await manager.initialize(settings({ allowAllUnixSockets: true }, {}, { environment: { deny: ['A'] } }))
    for (const network of [{ allowAllUnixSockets: false }, { checkServerName: false }, { transparent: false },
                           { transparent: true }, { tlsTerminate: {} }]) await refuses({ network })
    await refuses({ environment: {} })
    await refuses({ environment: { deny: ['A'], allow: [] } })
    await refuses({ mandatoryDenySearchDepth: 2 })
    await refuses({ enableWeakerNestedSandbox: null })
    """
    )


def test_the_version_of_wsl_is_read_from_the_kernels_release(node):
    node(
        """
    const { default: os } = await import('node:os')
    const versions = { '6.1.0-18-amd64': undefined, '4.4.0-19041-Microsoft': '1', '4.19.104-microsoft-standard': '2',
                       '5.15.90.1-microsoft-standard-WSL2': '2' }
    for (const [release, version] of Object.entries(versions)) {
      os.release = () => release
      assert.equal(srt.getWslVersion(), version)
    }
    """
    )


def test_a_subscriber_hears_of_each_violation_and_keeps_nothing_alive(node):
    node(
        """
    const sizes = []
    await manager.initialize(settings())
    manager.getSandboxViolationStore().subscribe((list) => sizes.push(list.length))
    execSync(await manager.wrapWithSandbox('curl -s a.test b.test c.test'))
    await run('true')
    assert.deepEqual(sizes, [0, 1, 2, 3])
    """
    )


def test_a_worker_can_be_ended_while_a_question_is_open(node):
    node(
        """
    const { Worker, isMainThread, parentPort } = await import('node:worker_threads')
    if (isMainThread) {
      const worker = new Worker(new URL(import.meta.url))
      assert.deepEqual(await once(worker, 'message'), ['a.test'])
      await worker.terminate()
      await manager.initialize(settings())
      assert.equal((await run('echo after')).stdout, 'after\\n')
    } else {
      await manager.initialize(settings(), ({ host }) => new Promise(() => parentPort.postMessage(host)))
      manager.getSandboxViolationStore().subscribe(() => {})
      await run('curl a.test')
    }
    """
    )


def descendants_of(pid):
    children = [
        int(word) for task in Path(f"/proc/{pid}/task").iterdir() for word in (task / "children").read_text().split()
    ]
    return children + [each for child in children for each in descendants_of(child)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("ending", ["exit", signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_when_the_program_ends(script, place, keep, ending):
    program = script(
        """
    await manager.initialize(settings(), () => new Promise(() => console.log(JSON.stringify(argv))))
    const { argv } = await manager.wrapWithSandboxArgv('curl a.test; sleep 600')
    spawn(argv[0], argv.slice(1), { detached: true, stdio: 'ignore' })
    process.stdin.on('end', () => process.exit()).resume()
    """
    )
    host = keep(subprocess.Popen(["node", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **place))
    argv = json.loads(host.stdout.readline())
    directory, processes = Path(argv[argv.index("--settings") + 1]).parent, descendants_of(host.pid)
    assert directory.exists() and len(processes) >= 4
    host.stdin.close() if ending == "exit" else host.send_signal(ending)
    host.wait(30)
    wait_until(lambda: not directory.exists() and not any(map(is_running, processes)))
    assert not list(place["cwd"].iterdir())


def test_settings_with_members_that_json_would_drop_are_refused(node):
    node("""
    const lists = { denyRead: ['secret'], allowWrite: [], denyWrite: [] }
    class WithGetter { allowWrite = []; denyWrite = []; get denyRead() { return ['secret'] } }
    const unlisted = Object.defineProperty({ ...lists }, 'denyRead', { enumerable: false })
    const fromBareObject = Object.create(Object.assign(Object.create(null), lists))
    for (const filesystem of [new WithGetter(), Object.create(lists), unlisted, fromBareObject,
                              Promise.resolve(lists)]) {
      await assert.rejects(manager.initialize({ ...settings(), filesystem }), /filesystem: must be plain data/)
    }
    await assert.rejects(manager.initialize(Object.create(settings())), /the top level: must be plain data/)
    await assert.rejects(manager.initialize(settings({}, { scratchBytes: 1n })), /scratchBytes: must be plain data/)

    class WithFields { denyRead = ['secret']; allowWrite = []; denyWrite = []; describe() {} }
    const ofAnotherRealm = (await import('node:vm')).runInNewContext(`(${JSON.stringify(lists)})`)
    const withOwnGetter = { ...lists, get denyRead() { return ['secret'] } }
    fs.writeFileSync('secret', 'secret')
    const overriding = Object.assign(Object.create(lists), lists)
    for (const filesystem of [new WithFields(), ofAnotherRealm, withOwnGetter, overriding]) {
      await manager.initialize({ ...settings(), filesystem })
      assert.deepEqual((await run('cat secret; echo ran')).stdout, 'ran\\n')
      await manager.reset()
    }
    """)
