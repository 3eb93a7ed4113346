"""Keeps erased people from coming back, by link or by import, without keeping a readable id of theirs."""

import hmac
from collections.abc import Iterable
from functools import cached_property

from annotation.models import Erasure, ImportMemory, Study


class ErasedIds:
    """`some_id in ErasedIds(study)`: whether the person with this platform id, file id or label was erased."""

    def __init__(self, study: Study) -> None:
        self._study_id = study.pk
        self._digests = set(Erasure.objects.filter(study_id=study.pk).values_list("digest", flat=True))

    def __bool__(self) -> bool:
        return bool(self._digests)

    def __contains__(self, name: str) -> bool:
        if not self._digests or not name:
            return False
        aliases = (name, self._memory.pseudonym(name))  # an import may have known them by their pseudonym alone
        return any(digest(self._memory, alias) in self._digests for alias in aliases)

    @cached_property
    def _memory(self) -> ImportMemory:
        return ImportMemory.objects.get_or_create(study_id=self._study_id)[0]


def remember_erased(study: Study, names: Iterable[str]) -> None:
    memory = ImportMemory.objects.get_or_create(study_id=study.pk)[0]
    aliases = []
    for name in names:
        if name:
            aliases += [name, memory.pseudonym(name)]
    erasures = [Erasure(study=study, digest=digest(memory, alias)) for alias in aliases]
    Erasure.objects.bulk_create(erasures, ignore_conflicts=True)


def pass_on_erasures(old: Study, new: Study) -> None:
    """Moves the hashes of erased ids, with their key, to a study that takes the old one's place and has no imports."""
    if old.erasures.update(study=new):
        ImportMemory.objects.create(study=new, pseudonym_key=ImportMemory.objects.get(study=old).pseudonym_key)


def digest(memory: ImportMemory, name: str) -> str:
    message = "erased:" + name.strip().casefold()
    return hmac.new(memory.pseudonym_key.encode(), message.encode(), "sha256").hexdigest()
