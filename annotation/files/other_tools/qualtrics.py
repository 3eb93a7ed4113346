"""Reads the ratings in a Qualtrics export, through a mapping of its columns."""

from collections.abc import Mapping

from annotation.files.other_tools.mapped_ratings import MAPPING_ADVICE, MappedReader, UnmappedLoopError
from annotation.files.other_tools.mapping import ColumnMapping, ItemNames, MappingTargets
from annotation.files.other_tools.qualtrics_export import LAYOUT, SEEN_AND_UNANSWERED, QualtricsExport
from annotation.spec import StudySpec

__all__ = ["LAYOUT", "MAPPING_ADVICE", "SEEN_AND_UNANSWERED", "QualtricsReader", "UnmappedLoopError"]


class QualtricsReader(MappedReader):
    def __init__(
        self, export: QualtricsExport, mapping: ColumnMapping, spec: StudySpec, scenarios: Mapping[str, str]
    ) -> None:
        super().__init__(export, mapping, MappingTargets(spec), ItemNames(dict.fromkeys(scenarios, "")), scenarios)
