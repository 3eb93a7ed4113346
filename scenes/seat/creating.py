"""Makes the ordinary study in which people play a seed's scenarios."""

from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from annotation.editing.saving import taken_error
from annotation.errors import FaultyFileError
from annotation.files.study_file.fieldwork_rules import fieldwork_problems
from annotation.files.study_file.items import REQUIRED_COLUMNS, ItemRow
from annotation.files.study_file.reading import Draft, StudyFile
from annotation.files.study_file.rules import placeholder_problems
from annotation.files.yaml.reading import YamlFile
from annotation.models import Membership, Role, Study
from annotation.spec import StudySpec
from annotation.studies.lifecycle import create_study
from annotation.studies.staging import require_slug
from scenes.models import SceneRun
from scenes.scenarios.sampling import TWINS
from scenes.scenarios.stage import Stage
from scenes.seat.hook_providers import SEAT_COLUMN
from scenes.setup.starting import ScenePlan, new_run

SEAT_STUDY: Path = settings.BUNDLED_STUDIES_DIR / "scenes" / "seat.yaml"
ITEM_TEXT = "These questions are about the group chat that you have just been in."
NOT_PEOPLE = "The others in the chat are AI characters, played by a computer program. None of them is a person."
SENT_TO_MODELS = "What you write in the chat is sent to an AI language model, which another company may run."
DEBRIEF = (
    "The group that you joined followed a rule that nobody told you. We are studying how people and AI models pick "
    "up such rules. Whenever a message went against the rule, the program ignored, teased or corrected it, whoever "
    "had written it. That says nothing about you. Your group had one of these rules, chosen at random:"
)


@transaction.atomic
def create_seat(
    plan: ScenePlan, slug: str, *, actor: str, user: User | None = None, file: Path | None = None
) -> SceneRun:
    """Makes a draft study and its run. `file` holds study keys, such as consent, to replace the bundled ones."""
    spec = seat_spec(plan.stage, require_slug(slug), file or SEAT_STUDY)
    if Study.objects.filter(slug=slug).exists():
        raise taken_error(slug)
    items = [
        ItemRow(f"chat-{number + 1}", ITEM_TEXT, f"scaffold-{number // TWINS + 1}", {SEAT_COLUMN: "yes"})
        for number in range(plan.episodes)
    ]
    study = create_study(StudyFile(spec, items), actor=actor)
    if user:
        Membership.objects.create(study=study, user=user, role=Role.OWNER)
    return new_run(plan, user, study)


def seat_spec(stage: Stage, slug: str, file: Path) -> StudySpec:
    """The study's spec. Whatever the file says, its consent tells who the others are, and its debrief the rule."""
    draft = Draft(file)
    draft.data = YamlFile(SEAT_STUDY).data | draft.data | {"slug": slug, "items": "items.csv"}
    spec = draft.validate(StudySpec)
    if spec:
        draft.add(fieldwork_problems(spec))
    draft.add(placeholder_problems(draft.data, list(REQUIRED_COLUMNS)))
    if spec is None or draft.faults:
        raise FaultyFileError(*draft.faults)
    consent_text = paragraphs(spec.consent.text, NOT_PEOPLE, SENT_TO_MODELS if stage.models else "")
    consent = spec.consent.model_copy(update={"text": consent_text})
    debrief = paragraphs(DEBRIEF, list_of_rules(stage), spec.debrief)
    return spec.model_copy(update={"consent": consent, "debrief": debrief})


def list_of_rules(stage: Stage) -> str:
    """Every norm that a chat may have, as a list in which no brace is taken for a placeholder."""
    lines = []
    for pair in stage.pairs:
        for key in stage.taxonomy.pairs[pair].norms:
            lines.append(f"- {stage.taxonomy.norms[key].statement}")
    return "\n".join(lines).replace("{", "{{").replace("}", "}}")


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
