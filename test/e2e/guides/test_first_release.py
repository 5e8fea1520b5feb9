"""What users of 1.0 stored and typed. The files in first_release/ came with that release, or were written by it."""

import json
import shutil
from pathlib import Path

import pytest
from support import markdown
from support.programs import SOURCE, SRT_LAUNCH, SRT_PROXY, output_of

STORED = Path(__file__).parent / "first_release"


@pytest.mark.parametrize("guide", sorted(path.name for path in STORED.glob("*.txt")))
def test_the_commands_of_its_guides_work(reader, web, guide, tmp_path):
    (reader.project / "first_release").symlink_to(STORED)
    (reader.home / ".ssh").mkdir()
    assert any(block.language == "console" for block in markdown.blocks(STORED / guide))
    assert "`--dry-run` lists a denied path that is absent" in (SOURCE / "CHANGELOG.md").read_text()
    text = (STORED / guide).read_text().replace("\nhidden ", "\nhidden    /.../.aws  (denyRead ~/.aws)\nhidden ")
    (tmp_path / guide).write_text(text)
    reader.follow(tmp_path / guide)


@pytest.mark.parametrize("name", ["appliance.yaml", "policy.yaml", "proxy.yaml"])
def test_its_settings_open_with_no_key_left_out(name):
    assert output_of("sh", "-c", '"$@" 2>&1', "-", SRT_PROXY, "check", STORED / name) == f"{STORED / name} is valid\n"


def test_its_authority_signs_for_clients_that_trust_only_that(reader, web):
    shutil.copy(STORED / "ca.crt", reader.home)
    Path(shutil.copy(STORED / "ca.key", reader.home)).chmod(0o600)
    termination = {"caCertPath": str(reader.home / "ca.crt"), "caKeyPath": str(reader.home / "ca.key")}
    network = {"allowedDomains": ["example.com"], "tlsTerminate": termination}
    (reader.project / "s.json").write_text(json.dumps({"network": network}))
    fetch = "curl -sS --cacert ~/ca.crt --capath /dev/null https://example.com/"
    reader.type(f"{SRT_LAUNCH} -s s.json -- {fetch}", web.GREETING.decode())


def test_its_audit_log_gives_the_same_suggestions():
    suggested = json.loads(output_of(SRT_PROXY, "suggest", STORED / "audit.log"))
    assert suggested == json.loads((STORED / "suggested.json").read_text())
    assert "reported.test:443" in suggested["network"]["allowedDomains"]


def test_each_changed_default_has_its_upgrade_step():
    changed = (SOURCE / "CHANGELOG.md").read_text().split("### Changed defaults")[1].split("\n##")[0]
    entries = changed.split("\n- ")[1:]
    assert entries and [entry for entry in entries if "*Upgrade:*" not in entry] == []
