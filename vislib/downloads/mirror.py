"""Read a file from one address, carrying on from the bytes that it has sent before."""

import html
import re
import ssl
from concurrent.futures import Future, wait
from dataclasses import dataclass
from http.client import HTTPResponse
from threading import Thread
from time import monotonic
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

import certifi
from tqdm import tqdm

# The weather's publisher refuses `requests`, but serves urllib under a project's name.
AGENT = {"User-Agent": "vislib (From Pixels to ResNets)"}
STALL_SECONDS = 30.0
WINDOW_SECONDS = 15.0  # speed is judged over this long
BLOCK = 2**16


def describe(content: bytes | bytearray, kind: str) -> str:
    """Say what arrived in place of the file. An outage page's title often gives the cause."""
    title = re.search(rb"<title[^>]{0,99}>([^<]{1,200})", content[:BLOCK], re.IGNORECASE)
    named = f', titled "{html.unescape(title[1].decode(errors="replace"))}"' if title else ""
    return f"got {len(content)} bytes of {kind}{named}"


@dataclass
class Mirror:
    address: str
    received: bytearray  # its own, so that a bad mirror's bytes never mix with a good one's
    speed: float = float("inf")  # in bytes a second; an untried mirror may be the best
    furthest: int = 0  # the most bytes that it has held
    setbacks: int = 0  # failures since it last got further
    total: int | None = None
    kind: str = ""

    def ask(self, request: Request, answer: Future[HTTPResponse]) -> None:
        try:
            context = ssl.create_default_context()
            context.load_verify_locations(certifi.where())  # python.org's macOS build has no roots
            try:
                response = urlopen(request, timeout=STALL_SECONDS, context=context)
            except HTTPError as error:
                response = error
            self.kind, status = response.headers.get_content_type(), response.status
            if status in (400, 403, 416, 501):  # it may be the range that is refused
                self.received.clear()
            if status >= 300 or (self.kind == "text/html" and b"<" in response.peek(8)[:8]):
                with response:
                    raise URLError(f"HTTP {status}, {describe(response.read(2**22), self.kind)}")
            answer.set_result(response)
        except Exception as error:
            answer.set_exception(error)

    def receive(self, slowest: float) -> bool:
        """Read to the end and return True, or return False as soon as that is too slow."""
        rest = {"Range": f"bytes={len(self.received)}-"} if self.received else {}
        request, answer = Request(self.address, headers=AGENT | rest), Future[HTTPResponse]()
        since, gained = monotonic(), 0
        # A socket's timeout starts again with each byte, so it would never end dripping headers.
        Thread(target=self.ask, args=(request, answer), daemon=True).start()
        if not wait([answer], STALL_SECONDS).done:
            raise URLError("timed out")
        with answer.result() as response:
            span = re.match(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            # With no range in its answer, the server is starting again from the first byte.
            start, self.total = (int(span[1]), int(span[2])) if span else (0, response.length)
            if start > len(self.received) or (response.status == 206 and not span):
                self.received.clear()
                raise ConnectionError("sent the wrong part of the file")
            del self.received[start:]
            with tqdm(total=self.total, initial=start, unit="B", unit_scale=True) as bar:
                while block := response.read1(BLOCK):  # `read` would wait for a whole block
                    self.received += block
                    gained += len(block)
                    bar.update(len(block))
                    if (elapsed := monotonic() - since) >= WINDOW_SECONDS:
                        self.speed, since, gained = gained / elapsed, monotonic(), 0
                        if self.speed < slowest and len(self.received) != self.total:
                            return False
        if self.total and len(self.received) < self.total:
            raise ConnectionError(f"cut off after {len(self.received)} of {self.total} bytes")
        return True
