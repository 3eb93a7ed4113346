from surveys.models.participants import Decision, Participant
from surveys.models.places import Assignment, Quota, Skip

__all__ = ["Assignment", "Decision", "Participant", "Quota", "Skip"]
