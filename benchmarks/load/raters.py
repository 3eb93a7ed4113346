"""Simulated raters that walk through any survey made of plain HTML forms, up to its completion code.

    python raters.py 'http://127.0.0.1:8000/s/SLUG/?PROLIFIC_PID={pid}&STUDY_ID=s&SESSION_ID={pid}' \\
        --code CODE --raters 200 --concurrency 25 --server-pid PID

Each fills the page's first POST form at random and presses its first submit button. It agrees to a radio group named
`consent`, fills a block with `data-shown-if="NAME=VALUE"` only after that pick, and never ticks a `data-exclusive` box.
Menus named `KEY.OPTION` that offer the ranks 1 to N are a ranking, and each gets a different one.
It prints JSON. CPU and memory are summed over PID and its descendants, which needs Linux.
"""

import argparse
import json
import os
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from http.cookies import CookieError, SimpleCookie
from itertools import chain, count
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

MAX_PAGES, MAX_REDIRECTS, TIMEOUT_S = 40, 20, 120
Attrs = dict[str, str]
FormData = dict[str, list[str]]
Answers = Mapping[str, str | int | Sequence[str | int]]


@dataclass
class Rater:
    pid: str = ""
    finished: bool = False
    pages: list[str] = field(default_factory=list)
    posts: list[FormData] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    requests: int = 0
    bytes: int = 0  # of response bodies
    location: str | None = None  # the redirect that was not followed
    error: str | None = None


@dataclass
class Control:
    name: str
    kind: str
    attrs: Attrs
    shown_if: list[tuple[str, str]]
    options: list[Attrs] = field(default_factory=list)


class Form(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.action: str | None = None  # of the page's first POST form, if it has one
        self.controls: list[Control] = []
        self.open: list[tuple[str, Attrs]] = []  # the form and the elements now open inside it
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        own = {key: value or "" for key, value in attrs}
        if tag == "form" and self.action is None and own.get("method", "").lower() == "post":
            self.action = own.get("action", "")
        elif not self.open:
            return
        self.open.append((tag, own))
        if tag == "option" and self.controls and self.controls[-1].attrs is dict(self.open).get("select"):
            self.controls[-1].options.append(own)
        elif tag in ("input", "button", "select", "textarea") and all("disabled" not in a for _, a in self.open):
            kind = own.get("type", {"input": "text", "button": "submit"}.get(tag, tag)).lower()
            rules = [a["data-shown-if"].partition("=")[::2] for _, a in self.open if "data-shown-if" in a]
            self.controls.append(Control(own.get("name", ""), kind, own, [] if kind == "hidden" else rules))
        if tag in ("input", "br", "hr", "img"):
            self.open.pop()

    def handle_endtag(self, tag: str) -> None:
        if depths := [depth for depth, (name, _) in enumerate(self.open) if name == tag]:
            del self.open[depths[-1] :]

    def handle_data(self, data: str) -> None:
        if self.open and self.open[-1][0] == "option":
            self.open[-1][1].setdefault("value", data.strip())

    def fill(self, rng: Random, answers: Answers) -> FormData:
        given = {c.name: answers[c.name] for c in self.controls if c.name in answers}
        data = {name: [str(v)] if isinstance(v, str | int) else list(map(str, v)) for name, v in given.items()}
        buttons = [c for c in self.controls if c.kind == "submit"]
        if buttons and not any(c.name in given for c in buttons):
            data[buttons[0].name] = [buttons[0].attrs.get("value", "")]
        data = rank_at_random(self.controls, rng) | data
        todo = [c for c in self.controls if c.kind not in ("submit", "button", "reset", "file")]
        todo = [c for c in todo if c.name not in given and not (c.kind == "select" and c.name in data)]
        while shown := [c for c in todo if all(value in data.get(name, ()) for name, value in c.shown_if)]:
            groups: dict[tuple[str, str], list[Control]] = {}
            for control in shown:
                groups.setdefault((control.name, control.kind), []).append(control)
            for (name, kind), group in groups.items():
                data.setdefault(name, []).extend(choose(name, kind, group, rng))
            todo = [c for c in todo if (c.name, c.kind) not in groups]  # these picks may have revealed some
        return {name: values for name, values in data.items() if name and values}


def rank_at_random(controls: list[Control], rng: Random) -> FormData:
    families: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for menu in (c for c in controls if c.kind == "select" and "." in c.name):
        offered = tuple(o["value"] for o in menu.options if o.get("value"))
        families.setdefault((menu.name.partition(".")[0], offered), []).append(menu.name)
    data = {}
    for (_, offered), names in families.items():
        if offered and offered == tuple(str(rank + 1) for rank in range(len(offered))):
            # The turns of a `for_each` follow one another, so each run of menus takes one order.
            ranks = chain.from_iterable(rng.sample(offered, len(offered)) for _ in count())
            data |= {name: [rank] for name, rank in zip(names, ranks, strict=False)}
    return data


def choose(name: str, kind: str, group: list[Control], rng: Random) -> list[str]:
    inputs = [c.attrs for c in group]
    if kind == "radio":
        return [(inputs[0] if "consent" in name.lower() else rng.choice(inputs)).get("value", "on")]
    if kind == "checkbox":
        boxes = [a for a in inputs if "data-exclusive" not in a]
        picked = rng.sample(boxes, rng.randint(1, len(boxes))) if boxes else []
        return [a.get("value", "on") for a in boxes if a in picked or "required" in a]
    if kind == "select":
        menus = [[o["value"] for o in c.options if o.get("value") and "disabled" not in o] for c in group]
        return [rng.choice(menu) for menu in menus if menu]
    if kind in ("number", "range"):
        return [number(a, rng) for a in inputs]
    text = {"hidden": "", "email": "rater@example.org"}.get(kind, "fine")
    return [a.get("value") or text[: int(a.get("maxlength") or len(text))] for a in inputs]


def number(attrs: Attrs, rng: Random) -> str:
    low = float(attrs.get("min") or min(0, float(attrs.get("max") or 0)))
    high, step = float(attrs.get("max") or low + 100), float(attrs.get("step", "").replace("any", "") or 1)
    return f"{low + step * rng.randint(0, int((high - low) / step)):.12g}"


def site(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


class Browser:
    def __init__(self, url: str, code: str, rater: Rater) -> None:
        self.url, self.code, self.rater, self.cookies = url, code, rater, SimpleCookie()
        scheme, host, port = self.home = site(url)
        self.connection = (HTTPSConnection if scheme == "https" else HTTPConnection)(host, port, timeout=TIMEOUT_S)

    def headers(self, url: str, data: FormData | None) -> Attrs:
        jar = [m for m in self.cookies.values() if (urlsplit(url).path or "/").startswith(m["path"])]
        cookie = "; ".join(f"{m.key}={m.coded_value}" for m in jar if m["max-age"] != "0")
        headers = {"Accept": "text/html", "Cookie": cookie, "Referer": self.url if self.rater.pages else ""}
        if data is not None:
            headers["Origin"] = f"{self.home[0]}://{urlsplit(url).netloc}"
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        return {name: value for name, value in headers.items() if value}

    def send(self, url: str, data: FormData | None, headers: Attrs) -> tuple[int, str | None, str]:
        if site(url) != self.home:
            raise HTTPException(f"not followed, leads off the site: {url}")
        parts, reused = urlsplit(url), self.connection.sock is not None
        method, body = ("GET", None) if data is None else ("POST", urlencode(data, doseq=True).encode())
        try:
            self.connection.request(method, (parts.path or "/") + (parts.query and f"?{parts.query}"), body, headers)
            response = self.connection.getresponse()
        except ConnectionError:
            if not reused:
                raise
            self.connection.close()  # the server dropped an idle connection: retry once, as browsers do
            return self.send(url, data, headers)
        content = response.read()
        self.rater.requests += 1
        self.rater.bytes += len(content)
        for line in response.headers.get_all("Set-Cookie", []):
            self.cookies.update(SimpleCookie(line))
        return response.status, response.getheader("Location"), content.decode(errors="replace")

    def visit(self, url: str, data: FormData | None = None, twice: bool = False) -> None:
        status, location, html = self.send(url, data, headers := self.headers(url, data))
        if data is not None and status < 400:
            self.rater.posts.append(data)
            if twice:
                status, location, html = self.send(url, data, headers)
        for _ in range(MAX_REDIRECTS):
            if not (location and 300 <= status < 400):
                break
            url, data = urljoin(url, location), (data if status in (307, 308) else None)
            self.rater.finished = self.code in url
            self.rater.location = url if self.rater.finished or site(url) != self.home else None
            if self.rater.finished:
                return
            status, location, html = self.send(url, data, self.headers(url, data))
        self.rater.pages.append(html)
        if status >= 300:
            raise HTTPException(f"HTTP {status} at {url}")
        self.url, self.rater.finished = url, self.code in html


def run_rater(
    entry_url: str, code: str, rng: Random,
    answers: Answers | None = None, stop_after: int | None = None, double_submit: bool = False,
) -> Rater:  # fmt: skip
    """Take the survey once. A failure on the way is reported in `Rater.error`, not raised."""
    browser = Browser(entry_url, code, rater := Rater())
    try:
        browser.visit(entry_url)
        while not rater.finished and len(rater.posts) != stop_after:
            if len(rater.pages) >= MAX_PAGES:
                raise HTTPException(f"gave up after {MAX_PAGES} pages")
            if (form := Form(rater.pages[-1])).action is None:
                raise HTTPException(f"no POST form and no completion code at {browser.url}")
            data, start = form.fill(rng, answers or {}), time.perf_counter()
            browser.visit(urljoin(browser.url, form.action), data, double_submit)
            rater.latencies.append(time.perf_counter() - start)
    except (OSError, HTTPException, CookieError, ValueError) as error:
        rater.error = f"{type(error).__name__}: {error}"
    browser.connection.close()
    return rater


def run_many(url_template: str, code: str, raters: int, concurrency: int, seed: int, **kw: Any) -> list[Rater]:
    def one(index: int) -> Rater:
        pid = os.urandom(12).hex()  # new in every run: the seed fixes only the answers
        return replace(run_rater(url_template.replace("{pid}", pid), code, Random(f"{seed}/{index}"), **kw), pid=pid)

    with ThreadPoolExecutor(concurrency) as pool:
        return list(pool.map(one, range(raters)))


def usage(root: int) -> tuple[float, float]:
    """CPU seconds so far and resident MB now, summed over a process and its descendants."""
    stats: dict[int, list[str]] = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            stats[int(folder.name)] = (folder / "stat").read_text(errors="replace").rpartition(")")[2].split()
    tree = [root] if root in stats else []
    for parent in tree:
        tree.extend(pid for pid, stat in stats.items() if stat[1:2] == [str(parent)])
    ticks, pages = sum(int(n) for pid in tree for n in stats[pid][11:15]), sum(int(stats[pid][21]) for pid in tree)
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url_template", help="entry URL; {pid} becomes a fresh id for each rater")
    parser.add_argument("--code", required=True, help="the completion code")
    for name, default in (("--raters", 200), ("--concurrency", 25), ("--seed", 0), ("--server-pid", None)):
        parser.add_argument(name, type=int, default=default)
    args = parser.parse_args()
    samples = [usage(args.server_pid)] if args.server_pid else []
    if min(args.raters, args.concurrency) < 1 or (samples and not samples[0][1]):
        parser.error("--raters and --concurrency must be positive, and --server-pid a running process")
    start, own_cpu = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(run_many, args.url_template, args.code, args.raters, args.concurrency, args.seed)
        while samples and wait([job], timeout=0.25).not_done:
            samples.append(usage(args.server_pid))
    raters, seconds = job.result(), time.perf_counter() - start
    finished, waits = sum(r.finished for r in raters), sorted(s for r in raters for s in r.latencies)
    report = {
        "finished": finished,
        "failed": len(raters) - finished,
        "raters_per_s": finished / seconds,
        "requests_per_rater": sum(r.requests for r in raters) / len(raters),
        **{f"p{p}_next_page_s": waits[len(waits) * p // 100] if waits else None for p in (50, 95)},
        "client_cpu_s_per_rater": (time.process_time() - own_cpu) / len(raters),
        "errors": sorted({r.error for r in raters if r.error})[:5],
    }
    if samples:
        samples.append(usage(args.server_pid))
        report["server_cpu_s_per_rater"] = (samples[-1][0] - samples[0][0]) / len(raters)
        report["server_peak_rss_mb"] = max(rss for _, rss in samples)
    print(json.dumps({k: round(v, 4) if isinstance(v, float) else v for k, v in report.items()}, indent=2))
    return int(finished < len(raters))


if __name__ == "__main__":
    raise SystemExit(main())
