"""A git origin that speaks smart HTTP through `git http-backend`."""

from .programs import output_of
from .servers import Origin
from .wire import response

IDENTITY = ("-c", "user.name=test", "-c", "user.email=test@example.test")
GIT = " ".join(["git", *IDENTITY])  # For scripts.


def git(*argv, **options):
    return output_of("git", *IDENTITY, *argv, **options)


class GitOrigin(Origin):
    """Serves /repo.git, which takes pushes and starts with one commit on `main` that holds README."""

    README = "served over smart HTTP\n"

    def __init__(self, root, **options):
        self.root = root
        self.repository = root / "repo.git"
        self._create_repository()
        super().__init__(**options)

    def _create_repository(self):
        seed = self.root / "seed"
        git("init", "--initial-branch=main", seed)
        (seed / "README").write_text(self.README)
        git("-C", seed, "add", "README")
        git("-C", seed, "commit", "-m", "Add README")
        git("clone", "--bare", "--config", "http.receivepack=true", seed, self.repository)

    def default_reply(self, request):
        path, _, query = request.target.partition("?")
        cgi = {"HTTP_" + name.upper().replace("-", "_"): value for name, value in request.fields}
        cgi.update(GIT_PROJECT_ROOT=str(self.root), GIT_HTTP_EXPORT_ALL="1", REQUEST_METHOD=request.method,
                   PATH_INFO=path, QUERY_STRING=query, CONTENT_TYPE=request.header("Content-Type") or "",
                   CONTENT_LENGTH=str(len(request.body)))
        head, _, body = git("http-backend", env=cgi, input=request.body, text=False).partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        status = headers.pop("Status", "200 OK")
        headers.pop("Content-Length", None)
        return response(*(f"{name}: {value}" for name, value in headers.items()), status=status, body=body)
