"""Reloads: good files that deny one host and admit it again, and bad files that must change nothing."""

import random
import signal

from bodies import small
from ledger import expect
from rig import TOGGLED, Rig
from routes import Route, open_tunnel


class Reloader:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._count = rig, 0

    def cycle(self) -> int:
        """Four reloads, of which two are refused. Returns how many bytes were checked."""
        rig = self._rig
        with rig.client() as client:
            open_tunnel(client, random.choice(["connect", "socks"]), TOGGLED, rig.origin.port)
            self._reload(rig.settings_text(TOGGLED)[:-1], taken=False, status=200)
            checked = Route(client, TOGGLED).download(small())
            self._reload(rig.settings_text(TOGGLED), taken=True, status=403)
            expect("what a revoked tunnel carried", client.read_to_any_end(), b"")
        self._reload(rig.settings_text("not a host"), taken=False, status=403)
        self._reload(rig.settings_text(), taken=True, status=200)
        return checked

    def _reload(self, text: str, taken: bool, status: int) -> None:
        rig = self._rig
        rig.settings.write_text(text)
        rig.proxy.process.send_signal(signal.SIGHUP)
        self._count += 1
        line = rig.proxy.wait_for_log("srt proxy: reload", self._count)[-1]
        expect(f"whether the file was taken ({line})", "reloaded" in line, taken)
        with rig.client() as client:
            expect("the status after a reload", client.connect(f"{TOGGLED}:{rig.origin.port}").status, status)
