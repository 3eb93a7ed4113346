"""Raters who keep arriving over real HTTP, carry on through faults as a person would, and note what was accepted."""

import csv
import time
from collections import Counter, defaultdict
from html.parser import HTMLParser
from itertools import count
from random import Random
from threading import Event, Lock, Thread

import httpx

from tests.support.install import eventually

SLUG, CODE, ITEMS_PER_RATER = "crowd", "CR0WD1", 3
STUDY = f"""
slug: {SLUG}
items: items.csv
items_per_rater: {ITEMS_PER_RATER}
ratings_per_item: 100000
completion: {{code: {CODE}}}
questions:
  - {{key: reaction, type: choice, text: "What would you do?", options: [nothing, gossip, confront]}}
  - {{key: wrong, type: scale, text: "How wrong is it?", options: [1, 2, 3, 4, 5]}}
  - {{key: note, type: text, text: "Why?"}}
"""
ID_PREFIX = "platform-id-"
OWN_PAGE, PROXY_PAGE, NO_PAGE = "try-again page", "proxy's page", "dropped connection"


def open_study(install, items=20):
    (install.folder / "items.csv").write_text("id,text\n" + "".join(f"i{n},Thing {n}.\n" for n in range(items)))
    (install.folder / "crowd.yaml").write_text(STUDY)
    install.run("study", "create", "crowd.yaml")
    install.run("study", "open", SLUG)


def stored_sheets(install, kind="human"):
    """Every answer sheet in the ratings export."""
    install.run("export", SLUG, "ratings", "--out", "ratings.csv")
    sheets = defaultdict(dict)
    with (install.folder / "ratings.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            if row["kind"] == kind:
                sheets[row["respondent"], row["item"], row["sample"]][row["question"]] = row["value"]
    return list(sheets.values())


class Form(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.hidden, self.choices, self.has_note = {}, defaultdict(list), False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        field = dict(attrs)
        if field.get("type") == "hidden":
            self.hidden[field["name"]] = field["value"]
        elif field.get("type") == "radio":
            self.choices[field["name"]].append(field["value"])
        self.has_note |= tag == "textarea"


class Crowd:
    """On leaving, it lets everyone under way finish. `complaints` is then empty if every rater was served well."""

    def __init__(self, url, size, trust=True):
        self.url, self.trust = url, httpx.create_ssl_context() if trust is True else trust
        self.accepted, self.complaints, self.addresses, self.setbacks = [], [], set(), Counter()
        self.finished = self.resumed = 0
        self.numbers, self.lock, self.closing, self.abandoned = count(), Lock(), Event(), Event()
        self.threads = [Thread(target=self.keep_arriving, daemon=True) for _ in range(size)]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, failure, *details):
        self.closing.set()
        try:
            eventually(lambda: failure or not any(thread.is_alive() for thread in self.threads))
        finally:
            self.abandoned.set()

    def wait_for(self, condition):
        eventually(lambda: self.complaints or condition())
        assert not self.complaints, self.complaints[0]

    def wait_for_pages(self, more):
        goal = len(self.accepted) + more
        self.wait_for(lambda: len(self.accepted) >= goal)

    def keep_arriving(self):
        while not (self.closing.is_set() or self.complaints):
            with httpx.Client(base_url=self.url, verify=self.trust, timeout=120, trust_env=False) as browser:
                try:
                    Visitor(self, browser, next(self.numbers)).take_part()
                except Exception as error:
                    self.complaints.append(f"{type(error).__name__}: {error}")


class Visitor:
    """Every other one comes from a platform, and the rest by a plain link."""

    def __init__(self, crowd, browser, number):
        self.crowd, self.browser, self.number, self.random = crowd, browser, number, Random(number)
        self.link = f"/s/{SLUG}/" + (f"?PROLIFIC_PID={ID_PREFIX}{number}" if number % 2 else "")
        self.was_set_back, self.sheets = False, 0

    def take_part(self):
        address, page = self.visit(self.link)
        while CODE not in page:
            form = Form(page)
            answers = {name: self.random.choice(values) for name, values in form.choices.items()}
            answers |= {"consent": "yes"} if "consent" in answers else {}
            answers |= {"note": f'Rater {self.number}, page {self.sheets}: "ça" & <so on>'} if form.has_note else {}
            reply = self.send(address, form.hidden | answers)
            assert reply.status_code == 302, f"a good form got status {reply.status_code}"
            if form.has_note:
                self.crowd.accepted.append(answers)
                self.sheets += 1
            address, page = self.visit(reply.headers["Location"])
            self.crowd.addresses.add(address)
            if self.was_set_back:
                self.resume(address, page)
        assert self.sheets == ITEMS_PER_RATER, f"a rater was shown {self.sheets} items"
        with self.crowd.lock:
            self.crowd.finished += 1

    def resume(self, address, page):
        """Someone who met a fault may well start from their link again. A plain link knows them by a cookie alone."""
        found_address, found_page = self.visit(self.link if "?" in self.link or self.browser.cookies else address)
        assert (found_address, Form(found_page).hidden) == (address, Form(page).hidden), "a rater could not resume"
        self.was_set_back = False
        with self.crowd.lock:
            self.crowd.resumed += 1

    def visit(self, address):
        while (reply := self.send(address)).is_redirect:
            address = reply.headers["Location"]
        assert reply.status_code == 200, f"a page had status {reply.status_code}"
        return address, reply.text

    def send(self, address, fields=None):
        """After a setback it sends the same again, as the page's button or the browser's reload does."""
        while not self.crowd.abandoned.is_set():
            try:
                reply = self.browser.request("POST" if fields else "GET", address, data=fields)
            except httpx.TransportError:
                setback = NO_PAGE
            else:
                if reply.status_code != 503:
                    return reply
                assert "try again" in reply.text, "an error page did not say to try again"
                setback = PROXY_PAGE if "<strong>reload</strong>" in reply.text else OWN_PAGE
                assert setback == PROXY_PAGE or Form(reply.text).hidden == (fields or {}), (
                    "a page lost what was entered"
                )
            self.was_set_back = True
            with self.crowd.lock:
                self.crowd.setbacks[setback] += 1
            time.sleep(0.5)
        raise TimeoutError("a rater never got through")
