"""Every address here is a server that the test starts on this machine."""

import errno
import gzip
import hashlib
import io
import random
import shutil
import ssl
import subprocess
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.client import HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from torchvision.datasets import CIFAR10, ImageFolder

from vislib import VislibError, cli
from vislib.datasets import load_cifar10
from vislib.downloads import cifar10, fetch, mirror, mnist, weather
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


PAGE = b"<html><TITLE>Back\n soon &amp; \x1b[2Jwell\xe2\x80\xae</TITLE></html>"


class Publisher(BaseHTTPRequestHandler):
    """The path lists faults: "cut+norange" has both, and "cut,503" has one for each request."""

    def do_GET(self):
        script = self.path.split("/")[1]
        steps = script.split(",")
        faults = steps[min(self.server.asked.count(script), len(steps) - 1)].split("+")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append(script)
        self.server.starts.append(start)
        self.server.agent = self.headers["User-Agent"]
        with suppress(OSError):  # the client may hang up
            self.answer(faults, 0 if "norange" in faults else start)

    def answer(self, faults, start):
        if "dripheaders" in faults:
            self.wfile.write(b"HTTP/1.0 200 OK\r\nPadding: ")
            while not self.server.finished.wait(0.01):
                self.wfile.write(b"x")
            return
        whole = bytes(len(ARCHIVE)) if "wrong" in faults else ARCHIVE
        start += bool(start) * (("ahead" in faults) - ("behind" in faults))
        body, status = whole[start + bool(start and "lying" in faults) :], 206 if start else 200
        if start >= len(whole):
            body, status = b"", 416
        if faults[0] == "outage" or faults[0].isdigit():
            body, status = PAGE, int(faults[0].replace("outage", "200"))
        self.send_response(status)
        is_html = (body is PAGE) != ("mislabelled" in faults)
        self.send_header("Content-Type", "text/html" if is_html else "application/octet-stream")
        if status == 206:
            span = f"bytes {start}-{len(whole) - 1}/{len(whole)}"
            self.send_header("Content-Range", "nonsense" if "garbled" in faults else span)
        if "chunked" in faults:
            self.send_header("Transfer-Encoding", "chunked")
        elif "nolength" not in faults:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        cut = "cut" in faults or "stall" in faults
        body = body[: len(whole) // 3 + 1] if cut else body
        if "chunked" in faults:
            body = b"%x\r\n%s\r\n%s" % (len(body), body, b"" if cut else b"0\r\n\r\n")
        self.wfile.write(body)
        if "stall" in faults:
            self.server.finished.wait(10)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(fetch, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(mirror.certifi, "where", lambda: "the bundle")
    load = ssl.SSLContext.load_verify_locations
    # Reading real root certificates for every request would take most of these tests' time.
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    monkeypatch.setattr(
        ssl.SSLContext, "load_verify_locations", lambda c, at: at == "the bundle" or load(c, at)
    )


@contextmanager
def serve(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked, server.starts, server.finished = [], [], threading.Event()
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
    monkeypatch.setattr(cifar10, "CHECKSUMS", {BATCH: hashlib.md5(b"pixels").hexdigest()})

    def use(*names):
        addresses = tuple(name if "://" in name else f"{server.address}/{name}" for name in names)
        remote = RemoteFile("cifar.tar.gz", hashlib.sha256(ARCHIVE).hexdigest(), addresses)
        monkeypatch.setattr(cifar10, "ARCHIVE", remote)
        if any("stall" in name or "dripheaders" in name for name in names):
            monkeypatch.setattr(mirror, "STALL_SECONDS", 0.5)
        return remote

    return use


FAULTS = [
    "403",
    "503",
    "stall+norange",
    "dripheaders",
    "cut+norange",
    "outage",
    "wrong",
    "cut+wrong",
]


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
    faults = [fault for fault in FAULTS if "stall" not in fault]
    mirrors(*faults)
    assert cli.main(["data", "cifar10"]) == 1
    message = capsys.readouterr().err
    assert all(f"{server.address}/{fault}" in message for fault in faults)
    assert f"put it in {folder}" in message
    assert not list(folder.iterdir())

    mirrors("good")
    assert cli.main(["data", "cifar10"]) == 0
    printed = capsys.readouterr()
    assert printed.out.strip() == str((folder / BATCH).parent)
    assert "100%" in printed.err


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
@pytest.mark.parametrize("in_certifi", [False, True])
def test_a_certificate_must_be_trusted_and_certifi_serves_where_the_system_has_no_roots(
    mirrors, server, folder, tmp_path, monkeypatch, in_certifi
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    if in_certifi:
        monkeypatch.setattr(mirror.certifi, "where", lambda: certificate)
    with serve(context) as secure:
        fetch.fetch(mirrors(f"{secure.address}/good", "good"), folder)
    assert (secure.asked, server.asked) == ((["good"], []) if in_certifi else ([], ["good"]))


def test_a_failed_download_never_becomes_practice_data(mirrors):
    mirrors("503")
    with pytest.raises(VislibError, match="Could not download"):
        load_cifar10()


def test_an_archive_put_there_by_hand_is_used_and_repairs_damage(mirrors, server, folder, download):
    mirrors("good")
    folder.mkdir()
    (folder / "cifar.tar.gz").write_bytes(ARCHIVE)
    download()
    for edit in b"mine", b"mine too":
        (folder / BATCH).write_bytes(edit)
        download()
    kept = {path.name: path.read_bytes() for path in (folder / BATCH).parent.glob("?-*")}
    assert kept == {"2-data_batch_1": b"mine", "3-data_batch_1": b"mine too"}
    assert (folder / BATCH).read_bytes() == b"pixels"
    assert server.asked == []


def test_a_bad_copy_by_hand_is_named_and_never_replaced(mirrors, server, folder):
    mirrors("503")
    folder.mkdir()
    (folder / "cifar.tar.gz").write_bytes(ARCHIVE[:50])
    with pytest.raises(VislibError, match=r"cifar\.tar\.gz: incomplete"):
        cifar10.download_cifar10(folder)
    assert (folder / "cifar.tar.gz").read_bytes() == ARCHIVE[:50]
    mirrors("good")
    cifar10.download_cifar10(folder)
    assert cifar10.has_cifar10(folder)
    assert (folder / "cifar.tar.gz").read_bytes() == ARCHIVE[:50]
    assert fetch.fetch(cifar10.ARCHIVE, folder) == folder / "2-cifar.tar.gz"
    assert server.asked == ["503", "good"]


def test_nothing_is_written_outside_the_folder(mirrors, folder, download, tmp_path):
    mirrors("good")
    download()
    written = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {folder / BATCH, folder / "cifar.tar.gz"}


THIRD = len(ARCHIVE) // 3 + 1  # what a cut answer holds


def assert_fetched(remote, folder):
    assert fetch.fetch(remote, folder).read_bytes() == ARCHIVE
    assert [path.name for path in folder.iterdir()] == [remote.name]


@pytest.mark.parametrize(
    ("script", "starts"),
    [
        ("cut", [0, THIRD, 2 * THIRD]),
        ("cut+nolength", [0, THIRD, 2 * THIRD]),
        ("cut+chunked,chunked", [0, THIRD]),
        ("stall,good", [0, THIRD]),
        ("cut,503,outage,good", [0, THIRD, THIRD, THIRD]),
        ("cut,norange", [0, THIRD]),
        ("cut,behind", [0, THIRD]),
        ("cut,ahead", [0, THIRD, 0]),
        ("cut,garbled", [0, THIRD, 0]),
        ("cut,416,good", [0, THIRD, 0]),
        ("cut,403,good", [0, THIRD, 0]),
        ("cut+wrong,good", [0, THIRD, 0]),
        ("cut,lying+nolength,good", [0, THIRD, len(ARCHIVE) - 1, 0]),
        ("nolength", [0]),
        ("mislabelled", [0]),
    ],
)
def test_a_cut_download_carries_on_or_starts_again(mirrors, server, folder, script, starts):
    assert_fetched(mirrors(script), folder)
    assert server.starts == starts


@pytest.mark.parametrize("seed", range(20))
def test_any_faults_end_in_the_right_file_or_a_message(mirrors, folder, seed):
    choose = random.Random(seed)
    faults = "cut cut wrong norange nolength chunked ahead behind lying garbled outage 503 416"
    steps = ["+".join(choose.sample(faults.split(), 2)) for _ in range(9)]
    scripts = [",".join(steps[at : at + 3]) for at in (0, 3, 6)]
    with suppress(VislibError):
        fetch.fetch(mirrors(*scripts), folder)
    assert all(path.read_bytes() == ARCHIVE for path in folder.glob("[!.]*"))
    assert_fetched(mirrors(*scripts, "good"), folder)


@pytest.mark.parametrize("script", ["outage", "503", "outage+mislabelled", "outage+nolength"])
def test_an_outage_page_is_described_in_plain_text(mirrors, folder, script):
    with pytest.raises(VislibError) as caught:
        fetch.fetch(mirrors(script), folder)
    kind = "application/octet-stream" if "mislabelled" in script else "text/html"
    assert f'got {len(PAGE)} bytes of {kind}, titled "Back soon & [2Jwell"' in str(caught.value)
    assert not list(folder.iterdir())


@pytest.fixture
def line(server, monkeypatch):
    """A clock that moves only as bytes arrive, at the speed that a test gives to each address."""
    line = SimpleNamespace(now=0.0, speeds={}, asked_at=[], interrupt_at=None)
    read = HTTPResponse.read1

    def read_slowly(response, size):
        if line.interrupt_at is not None and line.now >= line.interrupt_at:
            raise KeyboardInterrupt
        line.asked_at += [line.now] * (len(server.asked) - len(line.asked_at))
        speed = line.speeds.get(server.asked[-1], 1e9)
        block = read(response, min(size, int(speed)))
        line.now += len(block) / speed
        return block

    monkeypatch.setattr(HTTPResponse, "read1", read_slowly)
    for module in fetch, mirror:
        monkeypatch.setattr(module, "monotonic", lambda: line.now)
    monkeypatch.setitem(globals(), "ARCHIVE", random.Random(0).randbytes(4_000_000))
    return line


@pytest.mark.parametrize("speed", [1, 66_000, 85_000])
def test_a_trickle_is_left_within_a_minute(mirrors, server, folder, line, speed):
    line.speeds = {"slow": speed}
    assert_fetched(mirrors("slow", "good"), folder)
    assert server.asked == ["slow", "good"] and line.asked_at[1] < 20


def test_a_slow_line_finishes_on_the_best_mirror_from_where_it_was(mirrors, server, folder, line):
    line.speeds = {"first": 40_000, "best": 50_000, "drip": 1}
    assert_fetched(mirrors("first", "best", "403", "drip"), folder)
    assert server.asked == ["first", "best", "403", "drip", "best"]
    assert server.starts[-1] >= 15 * 50_000


def test_a_drip_does_not_keep_us_from_a_mirror_that_was_only_cut(mirrors, server, folder, line):
    line.speeds, line.interrupt_at = {"drip": 1}, 60
    assert_fetched(mirrors("cut,503,good", "drip"), folder)


def test_the_next_run_resumes_after_ctrl_c_even_if_one_between_fails(mirrors, server, folder, line):
    script = ",".join(["good", *["503"] * fetch.TRIES, "good"])
    remote = mirrors("404", script)
    line.speeds, line.interrupt_at = {script: 1_000_000}, 2
    with pytest.raises(KeyboardInterrupt):
        fetch.fetch(remote, folder)
    line.interrupt_at = None
    with pytest.raises(VislibError, match="503"):
        fetch.fetch(remote, folder)
    assert_fetched(remote, folder)
    assert server.starts[-1] >= 2_000_000


def test_a_full_disk_stops_at_once(mirrors, server, folder, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError, match="No space"):
        fetch.fetch(mirrors("good", "unused"), folder)
    assert server.asked == ["good"]


def test_two_downloads_at_once_both_get_the_file(mirrors, folder):
    with ThreadPoolExecutor() as pool:
        paths = pool.map(fetch.fetch, [mirrors("cut")] * 2, [folder] * 2)
    assert [path.read_bytes() for path in paths] == [ARCHIVE] * 2


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to("unplugged")])
def test_a_folder_or_broken_link_with_the_archive_s_name_stays(mirrors, folder, make):
    folder.mkdir()
    make(taken := folder / "cifar.tar.gz")
    assert fetch.fetch(mirrors("good"), folder).read_bytes() == ARCHIVE
    assert taken.is_dir() or taken.is_symlink()


def test_importing_downloads_does_not_import_torch():
    code = "import sys, vislib.downloads; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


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
    assert (folder / "MNIST/raw/2-digits").read_bytes() == content[:9]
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
def test_weather_is_sorted_into_classes(weather_from, server, folder, tmp_path, wrapped):
    archive = zip_of(SKIES | ODD)
    weather_from(zip_of({"Multi-class/dataset2.zip": archive}) if wrapped else archive)
    assert cli.main(["data", "weather"]) == 0
    found = ImageFolder(folder / "weather")
    assert found.classes == list(weather.CLASSES) and len(found) == 802
    assert all(Path(path).name.startswith(found.classes[label]) for path, label in found.samples)
    assert list(tmp_path.iterdir()) == [folder]
    assert server.agent.startswith("vislib")


def photos_in(folder):
    paths = (folder / "weather").glob("*/*")
    return {f"{path.parent.name}/{path.name}": path.read_text() for path in paths}


@pytest.mark.parametrize("record", ["as written", "with sizes", "lost"])
def test_what_the_reader_did_to_the_weather_photos_stands(weather_from, folder, record):
    weather_from(zip_of(SKIES))
    root = weather.download_weather(folder)
    if record == "with sizes":  # as version 0.4 wrote it
        lines = [f"{len(text)} {name}\n" for name, text in photos_in(folder).items()]
        (root / ".unpacked").write_text("".join(lines))
    (root / "rain/rain1.jpg").write_text("cropped")
    (root / "rain/rain2.jpg").rename(root / "cloudy/rain2.jpg")
    (root / "rain/rain3.jpg").rename(root / "shine/drizzle.jpg")
    (root / "rain/rain4.jpg").rename(root / "shine/rain4.jpg").write_text("moved and edited")
    (root / (".unpacked" if record == "lost" else "rain/rain5.jpg")).unlink()
    before = photos_in(folder)
    weather.download_weather(folder)
    assert photos_in(folder) == before and weather.has_weather(folder)


def test_an_interrupted_unpacking_is_completed(weather_from, folder, monkeypatch):
    weather_from(zip_of(SKIES))
    write = Path.write_bytes

    def interrupted(path, content):
        write(path, content[:3] if path.name == "rain9.jpg" else content)
        if path.name == "rain9.jpg":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", interrupted)
        weather.download_weather(folder)
    assert not weather.has_weather(folder)
    weather.download_weather(folder)
    assert sorted(photos_in(folder).values()) == sorted(SKIES.values())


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
