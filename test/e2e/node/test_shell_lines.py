"""A line from wrapWithSandbox, as child_process runs it."""

import pytest


@pytest.mark.parametrize("signal", ["SIGTERM", "SIGKILL"])
@pytest.mark.parametrize("shell", ["dash", "bash"])
@pytest.mark.parametrize("rest", ["", "; true"])
def test_killing_the_shell_ends_the_command(node, shell, signal, rest):
    node(f"""
    await manager.initialize(settings())
    const child = spawn(await manager.wrapWithSandbox('echo up; sleep 600') + '{rest}', {{ shell: '{shell}' }})
    await once(child.stdout, 'data')
    child.kill('{signal}')
    await once(child, 'close')
    """)


@pytest.mark.parametrize("broker", ["true", "false"])
def test_names_stay_protected_where_the_command_was_wrapped(node, broker):
    node(f"""
    execSync('git init -q; mkdir -p sub other/.vscode')
    await manager.initialize(settings({{}}, {{ allowWrite: ['.'], broker: {broker} }}))
    const paths = '../.mcp.json ../.claude/settings.json ../other/.vscode/x ../.git/hooks/x .mcp.json ../plain'
    const script = `mkdir ../.claude; for path in ${{paths}}; do echo > $path && echo $path; done`
    const line = await manager.wrapWithSandbox(script)
    assert.equal(execSync(line, {{ cwd: 'sub', encoding: 'utf8', stdio: 'pipe' }}), '../plain\\n')
    """)


def test_the_shell_is_the_first_program_of_its_name_on_the_path(node, place):
    for name, mode in (("unusable/own", 0o644), ("later/own", 0o755), ("own", 0o755)):
        program = place["cwd"] / name
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\necho {name}\n")
        program.chmod(mode)
    node("""
    fs.mkdirSync('later/inner')
    fs.symlinkSync('later/inner', 'link')
    await manager.initialize(settings())
    const found = async (path, shell = 'own') => {
      process.env.PATH = path
      return execSync(await manager.wrapWithSandbox('true', shell), { cwd: '/', encoding: 'utf8' })
    }
    assert.equal(await found('absent:unusable:later:.'), 'later/own\\n')
    assert.equal(await found('unusable::later'), 'own\\n')
    assert.equal(await found('link/..'), 'later/own\\n')
    assert.equal(await found('unusable:'), 'own\\n')
    assert.equal(await found('.', 'later/own'), 'later/own\\n')
    for (const shell of ['later', 'unusable/own', 'own\\0x']) {
      await assert.rejects(found('.', shell), /not found in PATH/)
    }
    """)
