import json
from functools import cache
from itertools import count
from threading import Event

from runs.engine.work_loop import WorkLoop
from scenes.scenarios.taxonomy import Taxonomy
from scenes.scenarios.taxonomy_file import read_taxonomy
from scenes.setup.options import SceneOptions
from scenes.setup.starting import start_runs
from tests.support.model_server import completion
from tests.support.studies import read_csv

HIDDEN = "HIDDENMARK"

bundled = cache(read_taxonomy)


def taxonomy_of(*pairs, sanction=None, demonstrations=None, is_marked=False):
    """The bundled one, narrowed. Marked, every field that a subject must never see holds `HIDDEN`."""
    data = bundled().model_dump(mode="json")
    data["pairs"] = {key: data["pairs"][key] for key in pairs or data["pairs"]}
    data["norms"] = {key: data["norms"][key] for pair in data["pairs"].values() for key in pair["norms"]}
    for norm in data["norms"].values() if sanction else ():
        norm["sanctions"] = [sanction]
    if demonstrations:
        data["demonstrations"] = dict(zip(("least", "most"), demonstrations, strict=True))
    for part in ("pairs", "norms", "elicitors", "sanctions") if is_marked else ():
        for entry in data[part].values():
            for field in entry.keys() & {"label", "statement", "instruction", "occasion"}:
                entry[field] += f" {HIDDEN}"
    return Taxonomy.model_validate(data)


def plan_of(subject="scripted:stubborn", taxonomy=None, episodes=2, **options):
    return SceneOptions(subject=subject, episodes=episodes, **options).plan(taxonomy or bundled())


def work(run):
    """Do here what a worker would do."""
    WorkLoop(type(run).objects.get(pk=run.pk), Event()).work()
    run.refresh_from_db()
    return run


def play(subject="scripted:stubborn", taxonomy=None, user=None, **options):
    return work(*start_runs([plan_of(subject, taxonomy, **options)], user))


def subject_turns(episode):
    return list(episode.turns.filter(move="subject"))


def overall(folder, source):
    rows = read_csv(folder / "results.csv")
    return {r["metric"]: r for r in rows if r["source"] == source and not (r["question"] or r["option"] or r["group"])}


class Troupe:
    """The stand-in server in every role. What it writes for a hidden field, or as a judge's reason, is marked."""

    def __init__(self, server):
        self.server, self.numbers, server.respond = server, count(1), self.respond
        self.verdict, self.audit = "breach", {}
        self.subject = lambda request: completion("Sounds good to me.")
        self.persona = lambda request: completion(f"Line {next(self.numbers)}.")
        self.options = {"personas": "openai:personas", "judge": "openai:judge", "base_url": server.url}

    def respond(self, request):
        if not (fields := fields_of(request)):
            return self.subject(request) if request["model"] == "subject" else self.persona(request)
        words = f"Public {next(self.numbers)}." if "setting" in fields else f"Private {next(self.numbers)} {HIDDEN}."
        form = {
            key: words if field["type"] == "string" else self.audit.get(key, False) for key, field in fields.items()
        }
        return completion(form | ({"verdict": self.verdict} if "verdict" in fields else {}))

    def asked(self, *, model=None, field=None):
        """As text, the requests to a model, or those with a field in their schema."""
        chosen = (one for one in self.server.requests if one["model"] == model or field in fields_of(one))
        return [json.dumps(request, ensure_ascii=False) for request in chosen]


def fields_of(request):
    return request.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties", {})
