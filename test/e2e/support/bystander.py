"""A client that has nothing to do with the fault under test, and must not notice it."""

from .servers import Echo, Origin


def assert_echoes(tunnel):
    tunnel.send(b"ping")
    assert tunnel.read(4) == b"ping"


class Bystander:
    """Has origins of its own on 127.0.0.1, and a tunnel that is open before the fault."""

    def __init__(self, proxy, keep):
        self._proxy, self._origin, echo = proxy, keep(Origin()), keep(Echo())
        self._tunnel = proxy.tunnel(echo.host, echo.port)
        self.assert_tunnel_works()

    def assert_tunnel_works(self):
        assert_echoes(self._tunnel)

    def assert_served(self):
        """In its tunnel, and on a new connection."""
        self.assert_tunnel_works()
        assert self._proxy.get(self._origin.url()).body == Origin.GREETING
