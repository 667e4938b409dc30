"""Every address here is a server that the test starts on this machine."""

import gzip
import hashlib
import io
import shutil
import ssl
import subprocess
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from torchvision.datasets import CIFAR10, ImageFolder

from vislib import VislibError, cli
from vislib.datasets import load_cifar10
from vislib.downloads import cifar10, fetch, mnist, weather
from vislib.downloads.fetch import RemoteFile
from vislib.files import data_folder

BATCH = "cifar-10-batches-py/data_batch_1"


def make_archive():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name in [BATCH, "../escaped", "cifar-10-batches-py/../../escaped"]:
            member = tarfile.TarInfo(name)
            member.size = 6
            archive.addfile(member, io.BytesIO(b"pixels"))
    return buffer.getvalue()


ARCHIVE = make_archive()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.path.split("/")[1]
        self.server.asked.append(fault)
        body = b"<html>Back soon</html>" if fault == "outage" else ARCHIVE
        self.send_response(int(fault) if fault.isdigit() else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault in ("cut", "stall") else body)
        if fault == "stall":
            self.server.finished.wait(10)


@contextmanager
def serve(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked, server.finished = [], threading.Event()
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.address = f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def server():
    with serve() as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def mirrors(server, folder, monkeypatch):
    monkeypatch.setenv("VISLIB_DATA", str(folder))
    monkeypatch.delenv("VISLIB_PRACTICE", raising=False)
    monkeypatch.setattr(fetch, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(cifar10, "CHECKSUMS", {BATCH: hashlib.md5(b"pixels").hexdigest()})

    def use(*names):
        addresses = tuple(name if "://" in name else f"{server.address}/{name}" for name in names)
        remote = RemoteFile("cifar.tar.gz", hashlib.sha256(ARCHIVE).hexdigest(), addresses)
        monkeypatch.setattr(cifar10, "ARCHIVE", remote)

    return use


FAULTS = ["403", "503", "stall", "cut", "outage"]


@pytest.fixture(params=["library", "command"])
def download(request, folder):
    def run():
        if request.param == "library":
            cifar10.download_cifar10(folder)
        else:
            assert cli.main(["data", "cifar10"]) == 0

    return run


def test_the_checksums_are_those_that_torchvision_will_demand():
    files = [*CIFAR10.train_list, *CIFAR10.test_list, ["batches.meta", CIFAR10.meta["md5"]]]
    assert {f"{CIFAR10.base_folder}/{name}": md5 for name, md5 in files} == cifar10.CHECKSUMS


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_moves_on_to_the_next_mirror(mirrors, server, folder, download, fault):
    mirrors(fault, "good", "unused")
    download()
    assert (folder / BATCH).read_bytes() == b"pixels"
    assert server.asked == [fault, "good"]


def test_total_failure_explains_caches_nothing_and_can_be_retried(mirrors, server, folder, capsys):
    mirrors(*FAULTS)
    assert cli.main(["data", "cifar10"]) == 1
    message = capsys.readouterr().err
    assert all(f"{server.address}/{fault}" in message for fault in FAULTS)
    assert f"put it in {folder}" in message
    assert not list(folder.iterdir())

    mirrors("good")
    assert cli.main(["data", "cifar10"]) == 0
    printed = capsys.readouterr()
    assert printed.out.strip() == str((folder / BATCH).parent)
    assert "100%" in printed.err


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_untrusted_certificate_is_not_accepted(mirrors, server, download, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with serve(context) as untrusted:
        mirrors(f"{untrusted.address}/good", "good")
        download()
    assert (untrusted.asked, server.asked) == ([], ["good"])


def test_a_failed_download_never_becomes_practice_data(mirrors):
    mirrors("503")
    with pytest.raises(VislibError, match="Could not download"):
        load_cifar10()


def test_an_archive_put_there_by_hand_is_used_and_repairs_damage(mirrors, server, folder, download):
    mirrors("good")
    folder.mkdir()
    (folder / "cifar.tar.gz").write_bytes(ARCHIVE)
    download()
    (folder / BATCH).write_bytes(b"pix")
    download()
    assert (folder / BATCH).read_bytes() == b"pixels"
    assert server.asked == []


def test_a_bad_copy_by_hand_is_named_and_kept_until_a_good_one_arrives(mirrors, folder):
    mirrors("503")
    folder.mkdir()
    (folder / "cifar.tar.gz").write_bytes(ARCHIVE[:50])
    with pytest.raises(VislibError, match=r"cifar\.tar\.gz: incomplete"):
        cifar10.download_cifar10(folder)
    assert (folder / "cifar.tar.gz").read_bytes() == ARCHIVE[:50]
    mirrors("good")
    cifar10.download_cifar10(folder)
    assert cifar10.has_cifar10(folder)


def test_nothing_is_written_outside_the_folder(mirrors, folder, download, tmp_path):
    mirrors("good")
    download()
    written = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {folder / BATCH, folder / "cifar.tar.gz"}


def test_mnist_is_downloaded_unpacked_and_repaired(server, folder, monkeypatch):
    content = gzip.decompress(ARCHIVE)
    sums = hashlib.sha256(ARCHIVE).hexdigest(), hashlib.md5(content).hexdigest()
    monkeypatch.setattr(mnist, "CHECKSUMS", {"digits": sums})
    monkeypatch.setattr(mnist, "MIRRORS", (f"{server.address}/outage/", f"{server.address}/good/"))
    monkeypatch.setenv("VISLIB_DATA", str(folder))
    assert cli.main(["data", "mnist"]) == 0
    (folder / "MNIST/raw/digits").write_bytes(content[:9])
    assert not mnist.has_mnist(folder)
    mnist.download_mnist(folder)
    assert (folder / "MNIST/raw/digits").read_bytes() == content
    assert server.asked == ["outage", "good"]


def zip_of(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


SKIES = {f"dataset2/{kind}{n}.jpg": f"{kind}{n}" for kind in weather.CLASSES for n in range(200)}
ODD = {"dataset2/rain900.jpeg": "a", "../shine900.jpg": "b", "__MACOSX/dataset2/._rain1.jpg": "c"}


@pytest.fixture
def weather_from(server, folder, monkeypatch):
    monkeypatch.setenv("VISLIB_DATA", str(folder))
    remote = replace(weather.ARCHIVE, addresses=(f"{server.address}/good",))
    monkeypatch.setattr(weather, "ARCHIVE", remote)
    return lambda content: monkeypatch.setitem(globals(), "ARCHIVE", content)


@pytest.mark.parametrize("wrapped", [False, True])
def test_weather_is_sorted_into_classes_and_repaired(
    weather_from, server, folder, tmp_path, wrapped
):
    archive = zip_of(SKIES | ODD)
    weather_from(zip_of({"Multi-class/dataset2.zip": archive}) if wrapped else archive)
    assert cli.main(["data", "weather"]) == 0
    found = ImageFolder(folder / "weather")
    assert found.classes == list(weather.CLASSES) and len(found) == 802
    assert all(Path(path).name.startswith(found.classes[label]) for path, label in found.samples)
    assert list(tmp_path.iterdir()) == [folder]

    (folder / "weather/rain/rain7.jpg").write_text("r")
    weather.download_weather(folder)
    assert (folder / "weather/rain/rain7.jpg").read_text() == "rain7" and server.asked == ["good"]


@pytest.mark.parametrize(
    "content",
    [
        b"<html>Back soon</html>",
        zip_of(SKIES)[:20_000],
        zip_of(SKIES).replace(b".jpgrain150", b".jpgrain151"),
        zip_of(dict(list(SKIES.items())[:700])),
    ],
    ids=["outage", "cut", "damaged", "incomplete"],
)
def test_a_bad_weather_archive_is_not_kept(weather_from, folder, content):
    weather_from(content)
    with pytest.raises(VislibError, match="Could not download dataset2.zip"):
        weather.download_weather(folder)
    assert not list(folder.iterdir())


def test_no_real_weather_photo_is_lost_or_changed(real_data):
    with zipfile.ZipFile(data_folder() / "dataset2.zip") as archive:
        wanted = {Path(name).name: archive.read(name) for name in archive.namelist() if "." in name}
    found = ImageFolder(weather.download_weather(data_folder()))
    assert {Path(path).name: Path(path).read_bytes() for path, _ in found.samples} == wanted
