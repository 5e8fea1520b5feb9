"""The example decider, under real git and under requests that git would not send."""

import gzip
import random
import shlex

import pytest

from support.git import IDENTITY, GitOrigin, git
from support.programs import SOURCE, run
from support.wire import request

NAME = "origin.test"
PUSH = "/ours/repo.git/git-receive-pack"


@pytest.fixture
def server(keep, ca, tmp_path_factory):
    server = keep(GitOrigin(tmp_path_factory.mktemp("git"), tls=ca.server_context(NAME)))
    for owner in "ours", "theirs":
        git("clone", "--bare", "--config", "http.receivepack=true", server.repository, server.root / owner / "repo.git")
    return server


@pytest.fixture
def start_example(start_linked):
    def start(origin):
        command = [SOURCE / "decider/example.py", "ours", "--host", f"{NAME}:{origin.port}", "--address", "127.0.0.1"]
        return start_linked("--decider-command", shlex.join(map(str, command)))

    return start


@pytest.fixture
def push(start_example, server, authority, tmp_path):
    """push(owner, refspec...) clones, commits and pushes. It returns git's status and the branches that moved."""
    env = {"https_proxy": start_example(server).url(), "GIT_SSL_CAINFO": str(authority.cert_path)}

    def clone_and_push(owner, *refspecs, size=10, clone_flags=()):
        git("clone", *clone_flags, server.url(f"/{owner}/repo.git", NAME), tmp_path, env=env)
        assert (tmp_path / "README").read_text() == server.README
        (tmp_path / "new").write_bytes(random.randbytes(size))
        git("-C", tmp_path, "add", "new")
        git("-C", tmp_path, "commit", "-m", "Add a file")
        pushed = run("git", *IDENTITY, "-C", tmp_path, "push", "origin", *refspecs, env=env)
        assert pushed.returncode == 0 or "403" in pushed.stderr, pushed.stderr
        head = git("-C", tmp_path, "rev-parse", "HEAD").strip()
        refs = git("-C", server.root / owner / "repo.git", "for-each-ref", "--format=%(objectname) %(refname:short)")
        return pushed.returncode == 0, [line.split()[1] for line in refs.splitlines() if line.startswith(head)]

    return clone_and_push


@pytest.mark.parametrize("options", [{}, {"size": 3 << 20}, {"clone_flags": ["--depth=1"]}],
                         ids=["small", "chunked and cut", "from a shallow clone"])
def test_git_pushes_to_a_branch_of_the_organisation(push, options):
    assert push("ours", "HEAD:refs/heads/maintenance", **options) == (True, ["maintenance"])


@pytest.mark.parametrize("refspecs", [["main"], ["HEAD:refs/heads/a", "main"], [":main"]],
                         ids=["alone", "behind another", "to delete it"])
def test_git_cannot_push_to_main(push, server, refspecs):
    assert push("ours", *refspecs) == (False, [])
    assert PUSH not in [seen.target for seen in server.requests]


def test_git_clones_from_another_organisation_but_cannot_push_to_it(push, server):
    assert push("theirs", "HEAD:refs/heads/topic") == (False, [])
    assert not [seen for seen in server.requests if "receive-pack" in seen.target]


def commands(*refs, end=b"0000"):
    lines = [b"%s %s %s" % (b"0" * 40, b"1" * 40, ref) for ref in refs]
    return b"".join(b"%04x%s" % (len(line) + 4, line) for line in lines) + end


TOPIC = commands(b"refs/heads/topic\0report-status")
PUSHES = {
    "the form that the other rows spoil": (PUSH, [], TOPIC, 200),
    "main, with a line end": (PUSH, [], commands(b"refs/heads/main\n"), 403),
    "main, on a file system that ignores case": (PUSH, [], commands(b"refs/heads/Main"), 403),
    "main, as HEAD": (PUSH, [], commands(b"HEAD"), 403),
    "main, by a longer way": (PUSH, [], commands(b"refs/heads/./main"), 403),
    "a list with no end": (PUSH, [], commands(b"refs/heads/topic", end=b""), 403),
    "a list that is cut": (PUSH, [], commands(*[b"refs/heads/topic"] * 11_000, b"refs/heads/main"), 403),
    "a signed push": (PUSH, [], b"000epush-cert\0" + TOPIC, 403),
    "a length too small to be one": (PUSH, [], b"0001" + TOPIC, 403),
    "a content coding": (PUSH, ["Content-Encoding: gzip"], gzip.compress(TOPIC), 403),
    "a dot segment": ("/ours/../git-receive-pack", [], TOPIC, 403),
    "dot segments that lead elsewhere": ("/ours/../theirs/repo.git/git-receive-pack", [], TOPIC, 403),
    "an escape": ("/ours/%2e%2e%2ftheirs%2frepo.git/git-receive-pack", [], TOPIC, 403),
    "a name that only starts alike": ("/ours-too/repo.git/git-receive-pack", [], TOPIC, 403),
    "a fetch with a query": ("/theirs/repo.git/git-upload-pack?service=git-receive-pack", [], TOPIC, 403),
    "not git": ("/ours/repo.git/settings", [], TOPIC, 403),
}


@pytest.mark.parametrize("path, headers, body, status", PUSHES.values(), ids=PUSHES)
def test_what_cannot_be_read_in_one_way_is_denied(start_example, tls_origin, refusal, path, headers, body, status):
    client = start_example(tls_origin).secure(tls_origin.port)
    answer = client.exchange(request(path, f"Host: {NAME}:{tls_origin.port}", *headers, method="POST", body=body))
    assert refusal(answer) == (status, "decider" if status == 403 else None)
    assert tls_origin.was_dialled() == (status == 200)


def test_the_address_that_the_host_may_have_is_not_a_destination(start_example, tls_origin, origin, refusal):
    answer = start_example(tls_origin).get(origin.url("/ours/repo.git/info/refs?service=git-upload-pack"))
    assert refusal(answer) == (403, "decider")
