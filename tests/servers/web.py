"""A web server on loopback, whose answers are set by path.

with web_server({"/rows": [{"id": 1}], "/slow": lambda request: Reply(status=429)}) as server:
    print(server.url + "/rows", server.requests)
"""

import datetime
import ipaddress
import json
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    body: object = b""  # bytes or text; an iterator of bytes, sent as it comes; anything else as JSON
    type: str | None = "application/json"
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None  # drop the connection after this many bytes; -1 for before the status line


@dataclass
class Request:
    method: str
    target: str
    headers: dict  # with names in lower case
    body: bytes
    client_port: int

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))


def in_turn(*answers):
    """A route that gives these one after another, and then stays with the last."""
    remaining = list(answers)
    return lambda request: remaining.pop(0) if len(remaining) > 1 else remaining[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body, self.client_address[1])
        self.server.requests.append(request)
        route = self.server.routes.get(urlsplit(self.path).path, Reply("no such path", "text/plain", 404))
        reply = route(request) if callable(route) else route
        self.send(reply if isinstance(reply, Reply) else Reply(reply))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def send(self, reply):
        body, chunked = reply.body, hasattr(reply.body, "__next__")
        if not (chunked or isinstance(body, bytes)):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.close_connection = reply.cut_at is not None
        if reply.cut_at == -1:
            return
        self.send_response_only(reply.status)
        length = {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": len(body)}
        for name, value in {"Content-Type": reply.type, **length, **reply.headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if chunked:
            for chunk in body:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n" if reply.cut_at is None else b"")
        elif self.command != "HEAD":
            self.wfile.write(body[: reply.cut_at])

    def handle(self):
        self.server.connections.append(self.connection)
        with suppress(OSError):  # the client may leave at any time
            super().handle()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def web_server(routes=None, tls_folder=None):
    """It has `url`, `routes` and `requests`. With a folder it speaks HTTPS, and has `certificate`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.routes, server.requests, server.connections = dict(routes or {}), [], []
        server.url = f"http{'s' * bool(tls_folder)}://127.0.0.1:{server.server_port}"
        if tls_folder:
            server.certificate, key = _self_signed(tls_folder)
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(server.certificate, key)
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
            for connection in server.connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


def _self_signed(folder):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key, now, day = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(), datetime.timedelta(1)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    paths = folder / "certificate.pem", folder / "key.pem"
    paths[0].write_bytes(certificate.public_bytes(Encoding.PEM))
    paths[1].write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return paths
