"""Real HTTP/2 clients and servers, with the client in a sandbox whose TLS is terminated."""

import contextlib
import json
import subprocess

import pytest
from support.daemons import free_port, is_listening
from support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("trusted_origins")

HOST, SECRET = "origin.test", "made-up-secret-0123456789"
NO_PROXY_VARIABLES = "unset $(env | grep -io '^[a-z_]*_proxy')"

GRPC_SERVER = """
import concurrent.futures, sys, grpc
pem, secret = open(sys.argv[1], "rb").read(), sys.argv[2]

def checked(context):
    if dict(context.invocation_metadata()).get("authorization") != f"Bearer {secret}":
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "who?")

def say(request, context):
    checked(context)
    context.set_trailing_metadata([("x-seen", secret)])
    return request.upper()

def chat(requests, context):
    checked(context)
    return (request[::-1] for request in requests)

unary = grpc.unary_unary_rpc_method_handler
methods = {"Say": unary(say), "Erase": unary(say), "Chat": grpc.stream_stream_rpc_method_handler(chat)}
server = grpc.server(concurrent.futures.ThreadPoolExecutor(), [grpc.method_handlers_generic_handler("t.Echo", methods)])
port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([(pem[pem.rindex(b"-----BEGIN"):], pem)]))
server.start()
print(port, flush=True)
sys.stdin.read()
"""

GRPC_CLIENT = """
import json, os, queue, sys, grpc
login = [("authorization", "Bearer " + os.environ["TOKEN"])]
connect = lambda host: grpc.secure_channel(f"{host}:{sys.argv[1]}", grpc.ssl_channel_credentials())
channel = connect("origin.test")

def code_of(method, channel=channel, metadata=login):
    try:
        channel.unary_unary(f"/t.Echo/{method}")(b"", metadata=metadata, timeout=8)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"

answer, call = channel.unary_unary("/t.Echo/Say").with_call(b"hello", metadata=login, timeout=8)
words = queue.Queue()
replies = channel.stream_stream("/t.Echo/Chat")(iter(words.get, None), metadata=login, timeout=20)
echoed = []
for word in (b"one", b"ends like a stand-in: fake_", b"ekam-edam", os.urandom(3_000_000)):
    words.put(word)
    echoed.append(next(replies) == word[::-1])
    refused = code_of("Erase")
words.put(None)
print(json.dumps({"unary": answer.decode(), "echoed": echoed, "rest": list(replies), "refused": refused,
                  "trailer is masked": dict(call.trailing_metadata())["x-seen"] == os.environ["TOKEN"],
                  "token is masked": os.environ["TOKEN"].startswith("fake_value_"),
                  "no login": code_of("Say", metadata=[]), "other host": code_of("Say", connect("other.test"))}))
"""


@pytest.fixture
def serve(keep):
    def start(*argv):
        process = keep(subprocess.Popen([str(word) for word in argv], stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        keep(contextlib.ExitStack()).callback(process.kill)
        return process
    return start


@pytest.mark.parametrize("prelude", [":", NO_PROXY_VARIABLES], ids=["by-proxy-variables", "transparently"])
def test_grpc_with_a_masked_token_and_a_path_rule(box, serve, ca, prelude):
    port = int(serve("python3", "-c", GRPC_SERVER, ca.issue(HOST, "other.test"), SECRET).stdout.readline())
    box.env.update(TOKEN=SECRET, CLIENT=GRPC_CLIENT)
    output = box.ok(f'{prelude}; python3 -c "$CLIENT" {port}',
                    network={"allowedDomains": [HOST, "127.0.0.1"], "tlsTerminate": {},
                             "denyWrite": [f"{HOST}/t.Echo/Erase"]},
                    top={"credentials": {"envVars": [{"name": "TOKEN", "mode": "mask"}]}})
    assert json.loads(output) == {
        "unary": "HELLO", "echoed": [True] * 4, "rest": [], "refused": "PERMISSION_DENIED", "trailer is masked": True,
        "token is masked": True, "no login": "UNAUTHENTICATED", "other host": "UNAVAILABLE"}


@pytest.mark.parametrize("box", ["root"], indirect=True)
@pytest.mark.parametrize("protocol, version", [("h2", "2.0"), ("http/1.1", "1.1")])
def test_h2load_completes_every_request(box, serve, ca, tmp_path, protocol, version):
    port, configuration = free_port(), tmp_path / "haproxy.cfg"
    configuration.write_text(f"""
        global
            nbthread 1
            maxconn 1000
        frontend origin
            mode http
            timeout client 30s
            bind 127.0.0.1:{port} ssl crt {ca.issue(HOST, "other.test")} alpn {protocol}
            http-request deny unless {{ req.ver {version} }}
            http-request return status 200 content-type text/plain string hello\n""")
    serve("haproxy", "-db", "-f", configuration)
    wait_until(lambda: is_listening(port))

    def h2load(host, count):
        argv = box.argv("h2load", "--npn-list=h2", "-c", "4", "-m", "32", "-n", str(count), f"https://{host}:{port}/",
                        network={"allowedDomains": [HOST, "127.0.0.1"], "tlsTerminate": {}})
        return box.execute(argv, timeout=120)

    report = h2load(HOST, 100_000).stdout
    assert "Application protocol: h2" in report
    assert "100000 succeeded, 0 failed, 0 errored" in report and "100000 2xx" in report, report
    refused = h2load("other.test", 4)
    assert refused.returncode != 0 and "2xx" not in refused.stdout
