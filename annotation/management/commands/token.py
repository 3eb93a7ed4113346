from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandParser

from annotation.accounts.tokens import create_token
from annotation.errors import BystanderError, quote
from annotation.limits import NAME_CHARACTERS
from annotation.management.base import BystanderCommand
from annotation.models import ApiToken
from annotation.questions.spelling import storable


class Command(BystanderCommand):
    help = "Create, list or revoke tokens for the API."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        create = verbs.add_parser("create", help="print a new token, which acts as this user")
        create.add_argument("username")
        create.add_argument("--name", default="command line", help="what it is for")
        create.add_argument("--read-only", action="store_true", help="it can change nothing and spend nothing")
        verbs.add_parser("list", help="show every token, by number")
        verbs.add_parser("revoke", help="end a token").add_argument("number", type=int)

    def handle(self, *, verb: str, **options: Any) -> None:
        if verb == "create":
            user = User.objects.filter(username=storable(options["username"])).first()
            if user is None:
                raise BystanderError(f"There is no user {quote(options['username'])}. 'bystander up' makes the first.")
            name = storable(options["name"])[:NAME_CHARACTERS]
            self.stdout.write(create_token(user, name, is_read_only=options["read_only"]))
        elif verb == "list":
            for token in ApiToken.objects.select_related("user").order_by("pk"):
                self.stdout.write(f"{token.pk}\t{token.user}\t{token.start}…\t{token.name}")
        elif ApiToken.objects.filter(pk=options["number"]).delete()[0]:
            self.stdout.write("That token no longer works.")
        else:
            raise BystanderError(f"There is no token {options['number']}. See: bystander token list")
