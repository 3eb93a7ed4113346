"""The tables of participants, their places, and what is known of Prolific."""

from surveys.models.participants import Decision, Participant
from surveys.models.places import Assignment, Quota, Skip
from surveys.models.prolific import Bonus, BonusBatch, Listing, Submission, Webhook

__all__ = [
    "Assignment",
    "Bonus",
    "BonusBatch",
    "Decision",
    "Listing",
    "Participant",
    "Quota",
    "Skip",
    "Submission",
    "Webhook",
]
