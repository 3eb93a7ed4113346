from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError, counted
from annotation.files.study_file.reading import bundled_studies, read_study
from annotation.links import rater_link
from annotation.management.base import ACTOR, BystanderCommand
from annotation.models import Study
from annotation.studies.amendments import amendment_from_file
from annotation.studies.lifecycle import STATE_BY_VERB, create_study, find_study, set_state, shared_code_warning


class Command(BystanderCommand):
    help = "Create, update, list, open, pause or close a study."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        create = verbs.add_parser("create", help="check a study file and store it")
        create.add_argument("file", type=Path, help=f"a study file, or one of: {', '.join(bundled_studies())}")
        create.add_argument("--replace", action="store_true", help="replace a study that nobody has answered")
        self.add_encoding_argument(create)
        update = verbs.add_parser("update", help="take changed settings from a study's file, keeping its answers")
        update.add_argument("file", type=Path)
        update.add_argument("--yes", action="store_true", help="apply it even if it changes someone's standing")
        update.add_argument("--dry-run", action="store_true", help="only say what would change")
        self.add_encoding_argument(update)
        verbs.add_parser("list", help="show every study")
        for verb in STATE_BY_VERB:
            verbs.add_parser(verb, help=f"{verb} a study").add_argument("slug")

    def handle(self, *, verb: str, **options: Any) -> None:
        if verb == "create":
            self.create(options["file"], options["replace"])
        elif verb == "update":
            self.update(options["file"], is_confirmed=options["yes"], is_dry_run=options["dry_run"])
        elif verb == "list":
            for study in Study.objects.order_by("slug"):
                self.stdout.write(f"{study.slug}\t{study.state}\t{study.title}")
        else:
            self.change_state(find_study(options["slug"]), STATE_BY_VERB[verb])

    def create(self, path: Path, replace: bool) -> None:
        file = read_study(path if path.is_file() else bundled_studies().get(str(path), path))
        study = create_study(file, actor=ACTOR, replace=replace)
        warning = shared_code_warning(file.spec)
        if warning:
            self.warn(f"{path}: {warning}")
        variables = counted(len(study.instrument.variables), "variable")
        self.stdout.write(f"Created {study}: {counted(len(file.items), 'item')}, {variables}.")
        if not study.spec.is_panel:
            self.stdout.write(f"Completion code: {study.spec.completion.code}")
        self.stdout.write(f"Open it to raters with: bystander study open {study}")

    def update(self, path: Path, *, is_confirmed: bool, is_dry_run: bool) -> None:
        file = read_study(path)
        amendment = amendment_from_file(find_study(file.spec.slug), file)
        changes, moves = amendment.changes, amendment.moves()
        lines = [f"Change {change}" for change in changes] + moves
        self.stdout.write("\n".join(lines) or "Nothing differs.")
        if is_dry_run:
            return
        if moves and not is_confirmed:
            raise BystanderError(f"Nothing was changed. To move {counted(len(moves), 'participant')}, add --yes.")
        amendment.apply(actor=ACTOR)
        self.stdout.write(f"{amendment.study} is up to date.")

    def change_state(self, study: Study, state: Study.State) -> None:
        set_state(study, state, actor=ACTOR)
        self.stdout.write(f"{study} is {state}.")
        if state == Study.State.OPEN and study.spec.is_panel:
            self.stdout.write(f"Invite raters with: bystander panel invite {study} NAME")
        elif state == Study.State.OPEN:
            for cohort in study.spec.cohorts or [""]:
                label = f"Rater link for {cohort}" if cohort else "Rater link"
                self.stdout.write(f"{label}: {rater_link(study, cohort)}")
