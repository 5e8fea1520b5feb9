"""The npm tarball, as a user installs it."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.programs import BUILD, run

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """An otherwise empty project that depends on it."""
    project = tmp_path_factory.mktemp("app")
    (project / "package.json").write_text(json.dumps({"type": "module"}))
    [tarball] = BUILD.glob("srt-sandbox-*.tgz")
    result = run("npm", "install", "--offline", "--no-audit", tarball, cwd=project)
    assert result.returncode == 0, result.stderr
    for script in HERE.glob("*.mjs"):
        shutil.copy(script, project)
    return project


@pytest.fixture
def place(tmp_path):
    """Options that start a program in a project and a home of its own."""
    for name in ("project", "home"):
        (tmp_path / name).mkdir()
    return {"cwd": tmp_path / "project", "env": {**os.environ, "HOME": str(tmp_path / "home")}}


@pytest.fixture
def script(installed, request):
    """Makes a module of some statements, which have helpers.mjs at hand."""

    def write(statements):
        path = installed / f"script-{abs(hash(request.node.nodeid))}.mjs"
        path.write_text(PRELUDE + statements)
        return path

    return write


@pytest.fixture
def node(script, place):
    """Runs those statements, which must succeed in silence, and end by themselves."""

    def check(statements):
        result = run("node", script(statements), **place)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")

    return check


PRELUDE = """
import assert from 'node:assert/strict'
import { execSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import * as srt from 'srt-sandbox'
import { children, curl, runner, serve, settings, until } from './helpers.mjs'
const { SandboxManager: manager } = srt
const run = runner(manager)
"""
