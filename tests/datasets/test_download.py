"""Downloads from a real local server that is busy or faulty."""

import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gpfc import GpfcError
from gpfc.datasets import download

NAMES = [f"{number}.csv" for number in range(30)]


class Handler(BaseHTTPRequestHandler):
    """Serves each file's name as its content, after the faults that are planned for that file."""

    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.asked.append((name, time.monotonic()))
        faults = self.server.faults.get(name)
        status, headers = faults.pop(0) if faults else (200, {})
        self.send_response(status)
        for header, value in ({"Content-Length": len(name)} | headers).items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(name.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    digests = {name: hashlib.sha256(name.encode()).hexdigest() for name in NAMES}
    monkeypatch.setattr(download, "checksums", lambda _: digests)
    monkeypatch.setattr(download._RETRY, "backoff_factor", 0.001)
    monkeypatch.setenv("GPFC_DATA_DIR", str(tmp_path))
    monkeypatch.delenv("GPFC_DATA_MIRROR", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.faults, http.asked = {}, []
        http.fetch = lambda: download.fetch("many", f"http://127.0.0.1:{http.server_port}")
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield http
        http.shutdown()


def test_a_busy_server_is_asked_again_when_it_says_and_progress_is_shown(server, capsys):
    server.faults = {"3.csv": [(429, {"Retry-After": 1})], "7.csv": [(500, {}), (503, {})]}
    assert [file.read_text() for file in server.fetch()] == NAMES
    first, second = (moment for name, moment in server.asked if name == "3.csv")
    assert second - first >= 1
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "100%" in printed.err
    server.fetch()
    assert capsys.readouterr().err == ""


def test_a_pause_lasts_five_minutes_at_most(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    server.faults = {"3.csv": [(429, {"Retry-After": 3600})]}
    assert len(server.fetch()) == len(NAMES)
    assert max(pauses) == 300


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ([(502, {})] * 6, "502"),
        ([(200, {"Content-Length": 1000})], "ChunkedEncodingError"),
    ],
)
def test_a_lasting_fault_keeps_the_files_that_have_arrived(server, faults, cause):
    server.faults = {"20.csv": list(faults)}
    with pytest.raises(GpfcError, match=rf"20\.csv is missing.*{cause}.*try again later"):
        server.fetch()
    server.asked.clear()
    server.fetch()
    assert [name for name, _ in server.asked] == NAMES[20:]
