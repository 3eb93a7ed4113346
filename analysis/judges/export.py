"""The `mistakes` export. It loads the statistics only when rows are asked for, so that web workers stay light."""

from annotation.exports.tables import Export
from annotation.files.tables.safe_csv import Rows
from annotation.models import Study

MISTAKES_FILE = "mistakes.csv"
COLUMNS = {
    "source": "The model's label.",
    "item": "The item's id.",
    "question": "The variable's key.",
    "reference": "The answer that counts as right.",
    "reference_from": "Whether it was adjudicated, or how many of the item's raters gave it.",
    "sample": "Which of the model's samples this is, from 0.",
    "answer": "What the model answered.",
    "reply": "The text from which that was read. Imported answers have none.",
}


def study_mistake_rows(study: Study) -> Rows:
    yield tuple(COLUMNS)  # which is all that the codebook reads

    from analysis.data.loading import load_study
    from analysis.judges.mistakes import mistake_rows
    from analysis.report.choices import Choices

    dataset, metadata = load_study(study, Choices())
    yield from mistake_rows(dataset, metadata.replies)


MISTAKES = Export(study_mistake_rows, description="Each answer of a model that is not the reference.", columns=COLUMNS)
