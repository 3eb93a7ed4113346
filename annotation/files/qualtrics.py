"""Reads the ratings in a Qualtrics export, through a mapping of its columns."""

from collections.abc import Mapping

from annotation.files.mapped import MappedReader
from annotation.files.qualtrics_export import QualtricsExport
from annotation.files.qualtrics_mapping import ColumnMapping, ItemNames, Targets
from annotation.spec import StudySpec


class QualtricsReader(MappedReader):
    def __init__(
        self, export: QualtricsExport, mapping: ColumnMapping, spec: StudySpec, scenarios: Mapping[str, str]
    ) -> None:
        super().__init__(export, mapping, Targets(spec), ItemNames(dict.fromkeys(scenarios, "")), scenarios)
