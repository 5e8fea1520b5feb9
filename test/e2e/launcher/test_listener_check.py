"""A launcher looks at who listens at --proxy-socket before it says or believes anything. These need real root."""

import os
import socket

import pytest
from support.waiting import PATIENCE

OPERATOR, STRANGER = 4001, 4002


@pytest.fixture
def listen(box, keep):
    """Makes the directories of a layout, and listens as `user` at the socket `s` in the last of them."""
    def listen(user, layout):
        box.root.chmod(0o755)
        directory = box.root
        for name, owner, mode in layout:
            directory /= name
            directory.mkdir()
            os.chown(directory, owner, owner)
            directory.chmod(mode)
        server = keep(socket.socket(socket.AF_UNIX))
        server.settimeout(PATIENCE)
        server.bind(str(directory / "s"))
        os.chown(directory / "s", user, user)
        (directory / "s").chmod(0o666)
        os.seteuid(user)
        try:
            server.listen()
        finally:
            os.seteuid(0)
        return server, directory / "s"

    return listen


@pytest.fixture
def objection(box, control_frames):
    """What the launcher says against a server that welcomes it, or None if it attaches."""
    def objection(server, path, inside=()):
        argv = box.argv("--proxy-socket", str(path), "echo", "ran")
        process = box.spawn([*box.prefix, *inside, *argv[len(box.prefix):]])
        with server.accept()[0] as channel:
            try:
                channel.sendall(control_frames.frame("welcome"))
                has_attached = channel.recv(1) != b""
            except ConnectionError:
                has_attached = False
        out, err = process.communicate(timeout=PATIENCE)
        assert (process.returncode, out) == (1, "")
        return None if has_attached else err

    return objection


@pytest.mark.parametrize("user", ["itself", "root"])
def test_itself_and_root_may_listen_anywhere(box, listen, objection, user):
    assert objection(*listen(box.uid if user == "itself" else 0, [("open", STRANGER, 0o777)])) is None


@pytest.mark.parametrize("layout", [
    [("run", 0, 0o755), ("srt", OPERATOR, 0o755)],
    [("tmp", 0, 0o1777), ("srt", OPERATOR, 0o711)],
], ids=["closed", "sticky above"])
def test_so_may_the_owner_of_a_closed_directory(listen, objection, layout):
    assert objection(*listen(OPERATOR, layout)) is None


@pytest.mark.parametrize("layout, cause", [
    ([("a", OPERATOR, 0o757)], "others can write {}/a;"),
    ([("a", OPERATOR, 0o775)], "others can write {}/a;"),
    ([("a", OPERATOR, 0o1777)], "others can write {}/a;"),
    ([("a", 0, 0o1777)], "others can write {}/a;"),
    ([("a", STRANGER, 0o755)], f"{{}}/a belongs to user {STRANGER};"),
    ([("a", 0, 0o775), ("b", 0, 0o755), ("c", OPERATOR, 0o755)], "others can write {}/a;"),
], ids=["world", "group", "sticky", "like /tmp", "another's", "open above"])
def test_anybody_else_is_told_nothing(box, listen, objection, layout, cause):
    said = objection(*listen(OPERATOR, layout))
    assert f"user {OPERATOR} (process {os.getpid()}) listens there" in said and cause.format(box.root) in said
    assert "put its socket in a directory that its user owns" in said


@pytest.mark.parametrize("mode, owner, cause", [
    (0o755, OPERATOR, None),
    (0o1777, 0, None),
    (0o1777, OPERATOR, "anybody could have made the link"),
    (0o777, 0, "others can write"),
])
def test_a_link_counts_only_if_no_stranger_could_have_made_it(box, listen, objection, mode, owner, cause):
    server, path = listen(OPERATOR, [("srt", OPERATOR, 0o755)])
    link = box.root / "links" / "srt"
    link.parent.mkdir()
    link.parent.chmod(mode)
    link.symlink_to(path.parent)
    os.lchown(link, owner, owner)
    said = objection(server, link / "s")
    assert cause in said if cause else said is None


def test_an_unmapped_user_passes_neither_for_us_nor_for_the_owner(box, listen, objection):
    as_nobody = ["unshare", "--map-user=65534", "--map-group=65534"]
    assert "does not map" in objection(*listen(OPERATOR, [("theirs", STRANGER, 0o755)]), inside=as_nobody)
    assert objection(*listen(box.uid, [("ours", box.uid, 0o755)]), inside=as_nobody) is None
