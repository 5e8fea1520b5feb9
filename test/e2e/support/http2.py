"""One end of an HTTP/2 connection, driven by hand. It sends whatever the test spells, valid or not."""

import collections

import h2.config
import h2.connection
import h2.events

from .wire import Cut


def offering(context, *protocols):
    context.set_alpn_protocols(protocols)
    return context


class Message:
    """What has arrived on one stream."""

    def __init__(self):
        self.fields, self.trailers, self.reset = None, None, None
        self.interim, self.body = [], bytearray()
        self.ended = self.ended_with_head = False

    def header(self, name):
        return dict(self.fields).get(name)

    @property
    def status(self):
        return int(self.header(":status"))


class Peer:
    """`streams` maps ids to messages. Those in `stalled` get no flow-control credit back."""

    def __init__(self, connection, client_side=True):
        self.connection = connection
        self.streams = collections.defaultdict(Message)
        self.stalled, self.goaway, self.closed = set(), None, False
        self._pings = self._accepted = 0
        self.state = h2.connection.H2Connection(h2.config.H2Configuration(
            client_side, "latin-1", validate_outbound_headers=False, normalize_outbound_headers=False,
            validate_inbound_headers=False, normalize_inbound_headers=False))
        self.state.initiate_connection()
        self.state.increment_flow_control_window(2**30)
        self.flush()

    def flush(self):
        if data := self.state.data_to_send():
            self.connection.send(data)

    def request(self, path="/", *fields, method="GET", authority="origin.test", end=True):
        return self.open([(":method", method), (":scheme", "https"), (":authority", authority), (":path", path),
                          *fields], end)

    def open(self, fields, end=True):
        stream = self.state.get_next_available_stream_id()
        self.send_fields(stream, *fields, end=end)
        return stream

    def send_fields(self, stream, *fields, end=False):
        self.state.send_headers(stream, fields, end_stream=end)
        self.flush()

    def respond(self, stream, *fields, status=200, body=b"", end=True):
        self.send_fields(stream, (":status", str(status)), *fields, end=end and not body)
        if body:
            self.send(stream, body, end)

    def send(self, stream, data, end=False):
        while data := data[self.send_what_fits(stream, data):]:
            self.until(lambda: self.state.local_flow_control_window(stream) > 0)
        if end:
            self.state.end_stream(stream)
            self.flush()

    def send_what_fits(self, stream, data):
        count = min(len(data), self.state.local_flow_control_window(stream))
        for start in range(0, count, 16384):
            self.state.send_data(stream, data[start:min(start + 16384, count)])
        self.flush()
        return count

    def reset(self, stream, code):
        self.state.reset_stream(stream, code)
        self.flush()

    def accept(self):
        """The id of the next request."""
        ids = self.until(lambda: sorted(id for id, message in self.streams.items() if message.fields)[self._accepted:])
        self._accepted += 1
        return ids[0]

    def whole(self, stream):
        """The message, once it has ended or been reset."""
        message = self.streams[stream]
        self.until(lambda: message.ended or message.reset is not None)
        return message

    def get(self, *arguments, **options):
        return self.whole(self.request(*arguments, **options))

    def round_trip(self):
        """Returns when the other end has dealt with all that was sent."""
        before = self._pings
        self.state.ping(bytes(8))
        self.flush()
        self.until(lambda: self._pings > before)

    def until(self, condition):
        while not (value := condition()):
            assert not self.closed, f"the connection closed (GOAWAY: {self.goaway})"
            self._receive()
        return value

    def _receive(self):
        try:
            data = self.connection.read_some()
        except (Cut, ConnectionError):
            data = b""
        self.closed = not data
        for event in self.state.receive_data(data):
            self._note(event)
        if not self.closed and self.goaway is None:
            self.flush()

    def _note(self, event):
        message = self.streams[event.stream_id] if getattr(event, "stream_id", 0) else None
        match event:
            case h2.events.RequestReceived() | h2.events.ResponseReceived():
                message.fields, message.ended_with_head = event.headers, event.stream_ended is not None
            case h2.events.InformationalResponseReceived():
                message.interim.append(dict(event.headers)[":status"])
            case h2.events.TrailersReceived():
                message.trailers = event.headers
            case h2.events.DataReceived():
                message.body += event.data
                if event.stream_id not in self.stalled:
                    self.state.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            case h2.events.StreamEnded():
                message.ended = True
            case h2.events.StreamReset():
                message.reset = event.error_code
            case h2.events.PingAckReceived():
                self._pings += 1
            case h2.events.ConnectionTerminated():
                self.goaway = event.error_code
