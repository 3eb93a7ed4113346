from typing import Any

from django.core.management import CommandParser

from annotation.errors import counted
from annotation.management.base import ACTOR, BystanderCommand
from annotation.models import Study
from annotation.studies.lifecycle import find_study
from surveys.models import Panelist
from surveys.panel.invitations import find_panelist, invite, link_of, renew_link, require_panel, revoke
from surveys.panel.roster import RosterLine, roster, shortage_warning


class Command(BystanderCommand):
    help = "Invite raters to an expert panel, list them, revoke one, or give one a new link."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        inviting = verbs.add_parser("invite", help="add raters, and print the personal link of each")
        inviting.add_argument("slug")
        inviting.add_argument("names", nargs="+", metavar="NAME", help="in quotes, if it has a space")
        listing = verbs.add_parser("list", help="show how far each rater has got")
        listing.add_argument("slug")
        listing.add_argument("--links", action="store_true", help="show their links too")
        for verb, about in [
            ("revoke", "end a rater's link; their answers still count"),
            ("renew", "give a rater a new link, or bring back one who was revoked"),
        ]:
            acting = verbs.add_parser(verb, help=about)
            acting.add_argument("slug")
            acting.add_argument("rater", help="their name or their pseudonym")

    def handle(self, *, verb: str, slug: str, **options: Any) -> None:
        study = find_study(slug)
        require_panel(study)
        if verb == "invite":
            for panelist in invite(study, options["names"], actor=ACTOR):
                self.write_link(panelist)
            if study.state != Study.State.OPEN:
                self.warn(f"Nobody can rate until you open the study, with: bystander study open {study}")
        elif verb == "list":
            lines = [describe(line, with_link=options["links"]) for line in roster(study)]
            self.stdout.write("\n".join(lines) or f"Nobody is invited yet. Try: bystander panel invite {study} NAME")
        elif verb == "revoke":
            panelist = find_panelist(study, options["rater"])
            revoke(panelist, actor=ACTOR)
            self.stdout.write(f"{panelist} is revoked.")
        else:
            panelist = find_panelist(study, options["rater"])
            renew_link(panelist, actor=ACTOR)
            self.write_link(panelist)
        shortage = shortage_warning(study)
        if shortage:
            self.warn(shortage)

    def write_link(self, panelist: Panelist) -> None:
        self.stdout.write(f"{panelist.name}\t{panelist}\t{link_of(panelist)}")


def describe(line: RosterLine, *, with_link: bool) -> str:
    progress = f"{line.answered:,} of {counted(line.total, 'item')} answered"
    cells = [line.panelist.name, line.panelist.label, line.state, progress]
    return "\t".join([*cells, link_of(line.panelist)] if with_link and line.has_link else cells)
