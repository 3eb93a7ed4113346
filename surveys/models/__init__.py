"""The tables of participants, their places, panels, and what is known of Prolific."""

from surveys.models.panels import Allotment, AnswerVersion, Panelist
from surveys.models.participants import Decision, Participant
from surveys.models.places import Assignment, Quota, Skip
from surveys.models.prolific import Bonus, BonusBatch, Listing, Submission, Webhook

__all__ = [
    "Allotment",
    "AnswerVersion",
    "Assignment",
    "Bonus",
    "BonusBatch",
    "Decision",
    "Listing",
    "Panelist",
    "Participant",
    "Quota",
    "Skip",
    "Submission",
    "Webhook",
]
