"""Which workspace pays. A study on Prolific is in a project, and it is the project's workspace that counts."""

from annotation.errors import BystanderError
from annotation.models import Study
from surveys.models import Listing
from surveys.prolific.api_replies import Project
from surveys.prolific.client import Client
from surveys.prolific.errors import ProlificError


def require_project(client: Client, study: Study) -> None:
    """Refuses unless the study file names a workspace, and a project in it.

    With no project, a draft would go to the account's first, in whichever workspace that is.
    """
    recruitment = study.spec.recruitment
    if not recruitment.workspace or not recruitment.project:
        raise BystanderError(
            "A draft needs recruitment.workspace and recruitment.project in the study file, which say whose money "
            "pays. Give the 24 letters and digits from the address of each on Prolific."
        )
    try:
        workspace = client.get(f"/projects/{recruitment.project}/", Project).workspace
    except ProlificError as error:
        if error.status in (403, 404):
            raise BystanderError(
                "This account on Prolific has no project with the id in recruitment.project."
            ) from None
        raise
    if workspace != recruitment.workspace:
        where = f"in the workspace {workspace}" if workspace else "in no workspace"
        raise BystanderError(f"recruitment.project is {where}, and not in recruitment.workspace. Correct one of them.")


def other_workspace(client: Client, study: Study, project: str) -> str:
    """The project's workspace, if it is known to differ from the one that the study file names."""
    named = study.spec.recruitment.workspace
    if not named or not project:
        return ""
    actual = client.get(f"/projects/{project}/", Project).workspace or named
    return "" if actual == named else actual


def other_workspace_text(study: Study, workspace: str) -> str:
    links = ", and its signed links turn every rater away" if study.spec.recruitment.signed_links else ""
    return f"The study on Prolific is in the workspace {workspace}, not recruitment.workspace. That one pays{links}."


def require_named_workspace(client: Client, study: Study, listing: Listing) -> None:
    other = other_workspace(client, study, listing.project)
    if other:
        raise BystanderError(f"{other_workspace_text(study, other)} Correct the study file, or move it on Prolific.")
