"""A stand-in for Prolific: a real HTTP server with its API's paging, units, spellings, errors and wallet.

All its data is invented. It is checked against Prolific's OpenAPI file, and has never met the live service.
"""

import base64
import csv
import hmac
import io
import json
import re
import time
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from math import ceil, sqrt
from threading import Lock, Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.model_server import HANG_UP, Answer

TOKEN = "stand-in-token-0123"
WORKSPACE, PROJECT = "e0" * 12, "d0" * 12
OTHER_WORKSPACE, FIRST_PROJECT = "e1" * 12, "d1" * 12  # where a draft goes that names no project
ACT_THEN_HANG_UP = object()
REQUIRED = (
    "name", "description", "external_study_url", "prolific_id_option", "completion_codes", "total_available_places",
    "estimated_completion_time", "reward",
)  # fmt: skip
FILTERS = [
    {"filter_id": "age", "min": 18, "max": 100},
    {"filter_id": "previous_studies_blocklist"},
    {
        "filter_id": "current-country-of-residence",
        "choices": {"0": "United Kingdom", "1": "United States", "3": "Germany"},
    },
    {"filter_id": "fluent-languages", "choices": {"19": "English", "25": "German"}},
]


@dataclass(frozen=True)
class Exchange:
    method: str
    path: str
    query: dict
    body: object
    has_token: bool
    status: int
    reply: str


def person_id(number):
    return f"9a27{number:020x}"


def with_fees(pence):
    """A fee of a third, and VAT of a fifth on the fee."""
    return pence * 1.4


def failure(status, detail="It went wrong.", **headers):
    return Answer(
        {"error": {"status": status, "error_code": 1, "title": "Refused.", "detail": detail}}, status, headers
    )


@cache
def signing_key(name):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Prolific(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = self.next_origin = f"http://127.0.0.1:{self.server_port}"
        self.studies, self.submissions, self.bonuses, self.secrets, self.subscriptions = {}, {}, {}, [], {}
        self.requests, self.troubles, self.lock, self.numbers = [], [], Lock(), count(1)
        self.exchanges = []  # those that it answered by itself, with no trouble
        self.page_size, self.key_ids, self.approves_at_once, self.bonus_unit = 3, ["key-1"], True, 100
        self.projects, self.study_fee = {FIRST_PROJECT: OTHER_WORKSPACE, PROJECT: WORKSPACE}, Fraction(1, 3)
        self.wallet = {"currency_code": "GBP", "total_balance": 100_000, "available_balance": 100_000}
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    # What a test does

    def trouble(self, pattern, *answers):
        """The next requests that match, such as 'POST /studies/', get these answers. None lets one through."""
        self.troubles += [(pattern, answer) for answer in answers]

    def calls(self, pattern):
        return [body for request, body in self.requests if re.search(pattern, request)]

    def new_id(self, prefix):
        return f"{prefix}{next(self.numbers):020x}"

    def start(self, study_id, person, status="ACTIVE", code=None):
        submission = {"id": self.new_id("5ab1"), "study_id": study_id, "participant": person, "status": status}
        submission |= {"entered_code": code, "started_at": "2026-01-13T15:00:07.113000Z", "return_requested": None}
        return self.submissions.setdefault(submission["id"], submission | {"bonus_payments": []})

    def entry_token(self, address, values, key_id="key-1", signer=None, age=0, **claims):
        now = int(time.time()) - age
        usual = {"iss": "https://www.prolific.com", "iat": now, "exp": now + 120, "aud": address}
        usual |= {"sub": values["SESSION_ID"], "prolific": {"workspace_id": WORKSPACE} | values}
        return jwt.encode(usual | claims, signing_key(signer or key_id), "RS256", {"kid": key_id})

    def event(self, submission, secret=None, **changes):
        """The body and headers of a webhook."""
        fields = {"resource_id": submission["id"], "event_type": "submission.status.change"}
        fields |= {"participant_id": submission["participant"], "status": submission["status"]}
        body, now = json.dumps(fields | changes).encode(), str(int(time.time()))
        digest = hmac.digest((secret or self.secrets[-1]).encode(), now.encode() + body, "sha256")
        signature = base64.b64encode(digest).decode()
        return body, {"X-Prolific-Request-Signature": signature, "X-Prolific-Request-Timestamp": now}

    # What it answers

    def answer(self, method, path, query, body, headers):
        if path == "/.well-known/study/jwks.json":
            keys = {name: signing_key(name).public_key() for name in self.key_ids}
            as_jwk = jwt.algorithms.RSAAlgorithm.to_jwk
            usage = {"alg": "RS256", "use": "sig"}
            return Answer({"keys": [as_jwk(key, as_dict=True) | usage | {"kid": name} for name, key in keys.items()]})
        if headers["Authorization"] != f"Token {TOKEN}":
            return failure(401, "Invalid token.")
        for route, handle in ROUTES.items():
            if found := re.fullmatch(route.replace(" /", " /api/v1/").replace("ID", r"(\w+)"), f"{method} {path}"):
                try:
                    return handle(self, body if method != "GET" else query | {"path": path}, *found.groups())
                except KeyError:
                    break
        return Answer({"detail": "Not found."}, 404)

    def paged(self, results, query):
        path, page = query.pop("path"), int(query.get("page", 1))
        size = min(self.page_size, int(query.get("page_size", 20)))
        if page > (last := max(1, ceil(len(results) / size))):
            return failure(404, "Invalid page.")
        after = f"{self.next_origin}{path}?{urlencode(query | {'page': page + 1})}" if page < last else None
        shown, links = results[(page - 1) * size : page * size], {"next": {"href": after, "title": "Next"}}
        return Answer({"results": shown, "_links": links, "meta": {"count": len(results)}})

    def create_study(self, body):
        if missing := [key for key in REQUIRED if not body.get(key)]:
            return failure(400, {key: ["This field is required."] for key in missing})
        minutes, codes = body["estimated_completion_time"], [entry["code"] for entry in body["completion_codes"]]
        if body.get("maximum_allowed_time", 1440) < 2 + 2 * minutes + 2 * sqrt(minutes) or len(set(codes)) < len(codes):
            return failure(422, ["The time limit is too short, or a code is repeated."])
        if len(body.get("content_warnings", [])) > 1:
            return failure(400, {"content_warnings": ["Only one can be selected."]})
        study = {"project": FIRST_PROJECT} | body | {"id": self.new_id("57d1"), "status": "UNPUBLISHED"}
        return Answer(self.studies.setdefault(study["id"], study), 201)

    def change_study(self, body, study_id):
        study = self.studies[study_id]
        if body["total_available_places"] < study["total_available_places"]:
            return failure(400, "Places can only go up.")
        study.update(body, status="PAUSED" if study["status"] == "PAUSED" else "ACTIVE")
        return Answer(study)

    def study_cost(self, query, study_id):
        study = self.studies[study_id]
        rewards = study["reward"] * study["total_available_places"] if query.get("is_projected") == "true" else 0
        fees = rewards * self.study_fee
        parts = {"rewards": rewards, "fees": fees, "tax": fees / 5}
        return Answer({"rewards": {name: {"amount": float(sum_), "currency": "GBP"} for name, sum_ in parts.items()}})

    def project(self, query, project_id):
        return Answer({"id": project_id, "title": "Norms", "type": "PRIVATE", "workspace": self.projects[project_id]})

    def publish(self, body, study_id):
        if (self.studies[study_id]["status"], body["action"]) != ("UNPUBLISHED", "PUBLISH"):
            return failure(400, "That transition is not allowed.")
        self.studies[study_id]["status"] = "ACTIVE"
        return Answer(self.studies[study_id])

    def list_submissions(self, query):
        listed = [
            {key: one[key] for key in ("id", "status", "started_at", "return_requested")}
            | {"participant_id": one["participant"], "study_code": one["entered_code"], "ip": "192.0.2.11"}
            | {"has_siblings": False}
            for one in self.submissions.values()
            if query.get("study") in (None, one["study_id"])
        ]
        return self.paged(listed, query)

    def approve(self, body):
        for submission in map(self.submissions.__getitem__, body["submission_ids"]):
            if self.approves_at_once and submission["status"] == "AWAITING REVIEW":
                submission["status"] = "APPROVED"
        return Answer('"The request to bulk approve has been made successfully."')

    def request_return(self, body, submission_id):
        self.submissions[submission_id]["return_requested"] = "2026-01-13T15:45:00.000000Z"
        return Answer({"id": submission_id})

    def quote_bonuses(self, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        if any(self.submissions.get(one, {}).get("study_id") != body["study_id"] for one, _ in lines):
            return failure(400, "An id is not in the study.")
        self.bonuses[bulk := self.new_id("b0b0")] = [(one, int(Decimal(sum_) * self.bonus_unit)) for one, sum_ in lines]
        amount = sum(pence for _, pence in self.bonuses[bulk])
        return Answer({"id": bulk, "study": body["study_id"], "amount": amount, "total_amount": with_fees(amount)}, 201)

    def pay_bonuses(self, body, bulk):
        for submission_id, pence in self.bonuses[bulk]:  # again at each repeat, as Prolific does
            self.submissions[submission_id]["bonus_payments"].append(pence)
        return Answer('"The request to pay the bonuses has been made successfully."', 202)

    def demographics(self, study_id):
        writer = csv.writer(text := io.StringIO())
        writer.writerow(
            [
                "Submission id",
                "Participant id",
                "Status",
                "Completion code",
                "Age",
                "Country of birth",
                "Student status",
            ]
        )
        for one in self.submissions.values():
            profile = ["CONSENT_REVOKED"] * 3 if one["status"] == "RETURNED" else [41, "Côte d'Ivoire", "DATA_EXPIRED"]
            if one["study_id"] == study_id:
                writer.writerow([one["id"], one["participant"], one["status"], one["entered_code"], *profile])
        return text.getvalue()

    def replace_secret(self, body):
        self.secrets = [self.new_id("secret")]
        return Answer({"id": "1", "value": self.secrets[0], "workspace_id": body["workspace_id"]}, 201)

    def subscribe(self, body):
        hook = self.new_id("400c")
        self.subscriptions[hook] = body | {"id": hook, "is_enabled": False}
        return Answer({"results": [self.subscriptions[hook]]}, 201, {"X-Hook-Secret": f"confirm-{hook}"})

    def confirm(self, body, hook):
        self.subscriptions[hook]["is_enabled"] = is_right = body["secret"] == f"confirm-{hook}"
        return Answer(self.subscriptions[hook]) if is_right else failure(400)


ROUTES = {
    "GET /filters/": lambda self, query: Answer({"results": FILTERS}),
    "GET /workspaces/ID/balance/": lambda self, query, workspace: Answer(self.wallet),
    "POST /study-cost-calculator/": lambda self, body: Answer(
        {"total_cost": with_fees(body["reward"] * body["total_available_places"])}
    ),
    "GET /projects/ID/": Prolific.project,
    "GET /studies/ID/cost/": Prolific.study_cost,
    "POST /studies/": Prolific.create_study,
    "GET /studies/ID/": lambda self, query, study_id: Answer(self.studies[study_id]),
    "PATCH /studies/ID/": Prolific.change_study,
    "POST /studies/ID/transition/": Prolific.publish,
    "POST /studies/ID/demographic-export/": lambda self, body, study_id: Answer(self.demographics(study_id)),
    "GET /submissions/": Prolific.list_submissions,
    "GET /submissions/ID/": lambda self, query, submission_id: Answer(self.submissions[submission_id]),
    "POST /submissions/ID/request-return/": Prolific.request_return,
    "POST /submissions/bulk-approve/": Prolific.approve,
    "POST /submissions/bonus-payments/": Prolific.quote_bonuses,
    "POST /bulk-bonus-payments/ID/pay/": Prolific.pay_bonuses,
    "GET /hooks/secrets/": lambda self, query: Answer({"results": [{"value": value} for value in self.secrets]}),
    "POST /hooks/secrets/": Prolific.replace_secret,
    "POST /hooks/subscriptions/": Prolific.subscribe,
    "POST /hooks/subscriptions/ID/": Prolific.confirm,
}


def text_of(answer):
    return answer.body if isinstance(answer.body, str) else json.dumps(answer.body)


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        server, address = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        request = f"{self.command} {self.path.removeprefix('/api/v1')}"
        with server.lock:
            server.requests.append((request, body))
            due = next((n for n, (pattern, _) in enumerate(server.troubles) if re.search(pattern, request)), None)
            answer = None if due is None else server.troubles.pop(due)[1]
            if answer in (None, ACT_THEN_HANG_UP):
                asked = (self.command, address.path, dict(parse_qsl(address.query)), body)
                own = server.answer(*asked, self.headers)
                server.exchanges.append(Exchange(*asked, "Authorization" in self.headers, own.status, text_of(own)))
                answer = HANG_UP if answer else own
            if answer is HANG_UP:
                return
            content = text_of(answer).encode()
        self.send_response(answer.status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(content)} | answer.headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = handle_any  # noqa: N815

    def log_message(self, *arguments):
        pass
