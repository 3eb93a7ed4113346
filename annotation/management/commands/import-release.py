# ruff: noqa: N999  (Django names a command after its file)
from pathlib import Path
from typing import Any

from django.core.management import CommandParser, call_command

from annotation.exports.tables import write_export
from annotation.imports.normreact_release import DEFAULT_SLUG, import_release, preview_release, read_release
from annotation.management.base import ACTOR, BystanderCommand


class Command(BystanderCommand):
    help = "Make the NormReact paper's study from the files of its release."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", type=Path, nargs="+", metavar="PATH", help="the download's folder, or its files")
        parser.add_argument("--slug", default=DEFAULT_SLUG)
        parser.add_argument(
            "--model",
            action="append",
            default=[],
            metavar="[FILE=]LABEL",
            help="the model behind the raw run with that file name, or behind every raw run",
        )
        parser.add_argument("--out", type=Path, metavar="DIR", help="also write the baseline and the report here")
        parser.add_argument("--preview", action="store_true", help="say what would be added, and add nothing")
        self.add_encoding_argument(parser)

    def handle(self, *, paths: list[Path], slug: str, model: list[str], out: Path | None, **options: Any) -> None:
        labels = {}
        for given in model:
            file_name, _, label = given.rpartition("=")
            labels[Path(file_name).name] = label
        release = read_release(paths, slug=slug, models=labels)
        if options["preview"]:
            self.stdout.write("\n".join(release.lines(preview_release(release))))
            return
        study, summary = import_release(release, actor=ACTOR)
        self.stdout.write("\n".join(release.lines(summary)))
        if summary is None:
            self.stdout.write(f"{study} is ready to field. Open it with: bystander study open {study}")
            return
        self.stdout.write(f"Responses added to {study}: {summary.added:,}. Already there: {summary.known:,}.")
        if out:
            write_export(study, "baseline", out / "baseline.csv", actor=ACTOR)
            self.stdout.write(f"Wrote {out / 'baseline.csv'}")
            call_command("report", study.slug, out=out, stdout=self.stdout)
