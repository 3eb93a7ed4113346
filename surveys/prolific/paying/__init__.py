"""Money on Prolific: approvals, bonuses, fees and the cap on spending."""
