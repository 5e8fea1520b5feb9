"""What the guide for users of sandbox-runtime warns them of."""

from support.servers import Origin


def test_the_plan_shows_what_an_old_file_grants(reader):
    reader.follow("docs/migrating.md")
    assert (reader.project / "old.json").exists()


def test_an_allow_write_passes_a_link(reader):
    (reader.home / "real/inner").mkdir(parents=True)
    (reader.home / "link").symlink_to("real")
    reader.type("srt --allow-write ~/link/inner touch ~/link/inner/file")
    assert (reader.home / "real/inner/file").exists()


def test_an_allow_read_may_start_with_a_wildcard(reader):
    (reader.home / "hidden").mkdir()
    for name in "listed", "other":
        (reader.home / "hidden" / name).write_text(name)
    pattern = f"{reader.home}/hidden/listed".replace("/tmp/", "/tm*/", 1)
    (reader.project / "old.yaml").write_text(f"""
        network: {{allowedDomains: [], deniedDomains: []}}
        filesystem: {{denyRead: [~/hidden], allowRead: [{pattern}], allowWrite: [], denyWrite: []}}""")
    reader.type("srt -s old.yaml -c 'cat ~/hidden/*'", "listed")


def test_an_allowed_address_may_have_any_spelling(reader, keep):
    origin = keep(Origin("127.0.0.2"))
    reader.type(f"srt --allow-domain 127.2 curl -sS --noproxy '' {origin.url()}", origin.GREETING.decode())
