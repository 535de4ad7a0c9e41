import hashlib
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gpfc import GpfcError, load_dataset
from gpfc.cli import main
from gpfc.datasets import download

ARFF = b"""% A made-up table.
@RELATION tiny
@ATTRIBUTE a NUMERIC
@ATTRIBUTE a NUMERIC
@ATTRIBUTE class {x,y}
@DATA
1,2,x
3,?,y
"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A real HTTP server with a stand-in for Colon. Yields the served and the cached file."""
    served = tmp_path / "served" / "colon" / "my file.arff"
    served.parent.mkdir(parents=True)
    served.write_bytes(ARFF)
    digests = {served.name: hashlib.sha256(ARFF).hexdigest()}
    monkeypatch.setattr(download, "checksums", lambda _: digests)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("GPFC_DATA_MIRROR", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setenv("GPFC_DATA_DIR", str(tmp_path / "cache"))
        yield served, tmp_path / "cache" / "colon" / served.name
        http.shutdown()


def test_a_data_set_is_downloaded_once(server):
    served, cached = server
    X, y = load_dataset("colon")
    assert (list(X.columns), y.tolist(), X.isna().sum().tolist()) == (
        ["a", "a__2"],
        ["x", "y"],
        [0, 1],
    )
    assert cached.read_bytes() == ARFF
    served.unlink()
    assert load_dataset("colon")[0].equals(X)


def test_fetch_downloads_a_data_set_and_says_where_it_is(server, capsys):
    _, cached = server
    assert main(["fetch", "colon", "srbct"]) == 0
    assert cached.read_bytes() == ARFF
    assert capsys.readouterr().out == f"colon: {cached.parent}\nsrbct: ships with gpfc\n"


def test_a_damaged_copy_is_downloaded_again(server):
    _, cached = server
    cached.parent.mkdir(parents=True)
    cached.write_bytes(ARFF[:-3])
    assert load_dataset("colon")[1].tolist() == ["x", "y"]


def test_a_download_with_the_wrong_checksum_is_not_kept(server):
    served, cached = server
    served.write_bytes(ARFF + b"5,6,x\n")
    with pytest.raises(GpfcError, match="does not have the checksum"):
        load_dataset("colon")
    assert list(cached.parent.glob("*")) == []


def test_a_file_that_the_server_lacks_is_named(server):
    server[0].unlink()
    with pytest.raises(GpfcError, match=r"my file\.arff is missing.*404"):
        load_dataset("colon")


def test_without_a_network_a_damaged_copy_is_named_and_left_alone(server, monkeypatch):
    _, cached = server
    cached.parent.mkdir(parents=True)
    cached.write_bytes(b"mine")
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        monkeypatch.setenv("GPFC_DATA_MIRROR", f"http://127.0.0.1:{closed_port.getsockname()[1]}")
        with pytest.raises(GpfcError, match=r"wrong checksum.*ConnectionError.*srbct needs no"):
            load_dataset("colon")
    assert cached.read_bytes() == b"mine"


def test_srbct_ships_with_the_package():
    X, y = load_dataset("srbct")
    assert X.shape == (83, 2308)
    assert y.value_counts().to_dict() == {"1": 11, "2": 29, "3": 18, "4": 25}


def test_a_mirror_must_be_a_url(monkeypatch):
    monkeypatch.setenv("GPFC_DATA_MIRROR", "some/folder")
    with pytest.raises(GpfcError, match="must be an http"):
        load_dataset("colon")
