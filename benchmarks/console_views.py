"""CPU time for the console's pages on a study with many simulated raters, on a scratch SQLite install.

    python benchmarks/console_views.py [--raters N]

It exits with 1 if Overview or Fieldwork misses its target.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import django
import yaml

if TYPE_CHECKING:
    from annotation.models import Study

ITEMS, ITEMS_PER_RATER, VIEWS = 900, 3, 7
TARGET_SECONDS = 0.2
PAGES = {"Overview": "", "Fieldwork": "fieldwork/", "Participants": "participants/", "Recruitment": "recruitment/"}
WITH_TARGET = ("Overview", "Fieldwork")


def open_study(folder: Path) -> "Study":
    from annotation.files.study_file.reading import read_study
    from annotation.models import Study
    from annotation.studies.lifecycle import create_study, set_state

    choice = {"type": "choice", "text": "Which?", "options": ["this", "that"]}
    spec = {
        "slug": "large",
        "items": "items.csv",
        "instructions": "Read each one.",
        "ratings_per_item": 100,
        "recruitment": {"source": "prolific", "reward": "1.50"},
        "questions": [choice | {"key": "which"}],
        "demographics": [choice | {"key": "group"}],
        "checks": [choice | {"key": "attention", "type": "instructed", "expect": "this"}],
    }
    rows = "".join(f"item-{n},Thing {n}.,scenario-{n // 2}\n" for n in range(ITEMS))
    (folder / "items.csv").write_text("id,text,scenario\n" + rows)
    (folder / "study.yaml").write_text(yaml.safe_dump(spec))
    study = create_study(read_study(folder / "study.yaml"), actor="benchmark")
    set_state(study, Study.State.OPEN, actor="benchmark")
    return study


def add_raters(study: "Study", count: int) -> None:
    """One in ten stops part of the way, and one in twenty of the rest fails the check."""
    from django.utils import timezone

    from annotation.models import Respondent, Response
    from surveys.allocation.items_in_field import field_items
    from surveys.flow.pages import plan_pages
    from surveys.models import Assignment, Participant

    rng, items, now = random.Random(0), list(study.items.all()), timezone.now()
    raters, assignments, responses = [], [], []
    for number in range(count):
        hand = rng.sample(items, ITEMS_PER_RATER)
        pages = plan_pages(study, hand, rng)
        rater = Participant(
            respondent=Respondent(study=study, label=f"simulated-{number}", kind="human"),
            study=study,
            token=f"{number:032x}",
            platform="prolific",
            external_id=f"{number:024x}",
            submission_id=f"{number:024x}",
            consent_wording="What they agreed to. " * 50,
            consented_at=now - timedelta(hours=2, seconds=10 * (count - number)),
            pages=pages,
            steps_done=len(pages) if rng.random() > 0.1 else rng.randrange(len(pages)),
        )
        for page in pages[: rater.steps_done]:
            page["seconds"] = round(rng.uniform(20, 200), 2)
        if rater.steps_done == len(pages):
            rater.outcome, rater.finished_at = (
                "completed",
                rater.consented_at + timedelta(seconds=rng.uniform(300, 900)),
            )
            rater.failed_checks = ["attention"] if rng.random() < 0.05 else []
            rater.respondent.standing = "excluded" if rater.failed_checks else "included"
        counts = rater.respondent.standing == "included"
        for position, item in enumerate(hand):
            place = {"position": position, "is_counted": counts, "is_settled": counts}
            assignments.append(Assignment(participant=rater, item=item, **place))
            if position + 1 < rater.steps_done:
                responses.append(Response(respondent=rater.respondent, item=item, answers={"which": "this"}))
        raters.append(rater)
    Respondent.objects.bulk_create(rater.respondent for rater in raters)
    Participant.objects.bulk_create(raters)
    Assignment.objects.bulk_create(assignments)
    Response.objects.bulk_create(responses)
    study.quotas.all().delete()
    field_items(study)


def cpu_seconds(address: str) -> float:
    """The median of several views, after one that loads the templates."""
    from django.contrib.auth.models import User
    from django.test import Client

    client, times = Client(headers={"Host": "localhost"}), []
    client.force_login(User.objects.get_or_create(username="admin", is_superuser=True, is_staff=True)[0])
    for _ in range(VIEWS + 1):
        started = time.process_time()
        response = client.get(address)
        times.append(time.process_time() - started)
        if response.status_code != 200:
            sys.exit(f"{address} answered {response.status_code}.")
    return median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=20_000)
    raters = parser.parse_args().raters
    with tempfile.TemporaryDirectory() as folder:
        for name in ("DATABASE_URL", "REDIS_URL", "BYSTANDER_PUBLIC_URL"):
            os.environ.pop(name, None)
        os.environ.update(BYSTANDER_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="bystander.settings")
        from django.core.management import call_command

        from bystander.install.data_dir import make_folders

        make_folders(Path(folder))
        django.setup()
        call_command("migrate", verbosity=0)
        study = open_study(Path(folder))
        add_raters(study, raters)
        seconds = {name: cpu_seconds(study.get_absolute_url() + path) for name, path in PAGES.items()}
    print(f"CPU seconds a view, with {raters:,} simulated raters")
    for name, taken in seconds.items():
        print(f"  {name:<14}{taken:.3f}")
    sys.exit(any(seconds[name] >= TARGET_SECONDS for name in WITH_TARGET))


if __name__ == "__main__":
    main()
