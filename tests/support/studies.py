import csv
import io

import yaml

from annotation.exports.tables import export_rows
from annotation.files.tables.safe_csv import csv_lines

CODE = "C1A2B3"
ITEMS = "id,text,scenario,actor\n" + "".join(
    f"{n}{twin},{actor} did thing {n}.,s{n},{actor}\n"
    for n in range(1, 7)
    for twin, actor in [("m", "Al"), ("f", "Bea")]
)
REACTION = {
    "key": "reaction",
    "type": "choice",
    "text": "What to do about {actor}?",
    "options": ["nothing", "gossip", "confront"],
}
WRONG = {"key": "wrong", "type": "scale", "text": "How wrong is it?", "options": [1, 2, 3, 4, 5]}
FEELING = {
    "key": "feeling",
    "type": "pick_and_rate",
    "text": "Feelings?",
    "options": ["anger", "pity"],
    "levels": [1, 2, 3],
}
FLAWS = {"key": "flaws", "type": "multi", "text": "Flaws?", "options": ["rude", "vague"]}
COMMENT = {"key": "comment", "type": "text", "text": "Anything else?", "optional": True}
EVERY_TYPE = [REACTION, WRONG, FEELING, FLAWS, COMMENT]
ATTENTION = {
    "key": "attention",
    "type": "instructed",
    "text": "Pick never.",
    "options": ["never", "always"],
    "expect": "never",
}
SPEED = {"key": "speed", "type": "minimum_time", "seconds": 120}
HOSTILE = '<script>alert("x")</script> $a$ {{7}}'


def plain_items(count):
    return "id,text,actor\n" + "".join(f"i{n},Thing {n}.,Al\n" for n in range(count))


def write_study(folder, items=ITEMS, **keys):
    spec = {"slug": "office", "items": "items.csv", "completion": {"code": CODE}, "questions": [REACTION, WRONG]} | keys
    (folder / "items.csv").write_text(items, encoding="utf-8")
    (folder / "study.yaml").write_text(yaml.safe_dump(spec, sort_keys=False), encoding="utf-8")
    return folder / "study.yaml"


def write_ratings(folder, *rows, header="respondent,kind,item,question,value"):
    (folder / "ratings.csv").write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")
    return folder / "ratings.csv"


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def read_csv(path):
    return parse_csv(path.read_bytes().decode())


def exported(study, table, **options):
    return parse_csv("".join(csv_lines(export_rows(study, table, actor="test", **options))))
