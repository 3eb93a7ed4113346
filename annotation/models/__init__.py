from annotation.models.answers import Respondent, Response
from annotation.models.audit import AuditEntry
from annotation.models.study import HIDDEN_PREFIX, Item, Study, random_draw

__all__ = ["HIDDEN_PREFIX", "AuditEntry", "Item", "Respondent", "Response", "Study", "random_draw"]
