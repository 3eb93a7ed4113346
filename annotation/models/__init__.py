from annotation.models.answers import Respondent, Response
from annotation.models.audit import AuditEntry
from annotation.models.jobs import Job
from annotation.models.members import Membership, Role
from annotation.models.study import HIDDEN_PREFIX, Item, Study, random_draw

__all__ = [
    "HIDDEN_PREFIX",
    "AuditEntry",
    "Item",
    "Job",
    "Membership",
    "Respondent",
    "Response",
    "Role",
    "Study",
    "random_draw",
]
