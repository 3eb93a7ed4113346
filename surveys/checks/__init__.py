"""Quality checks: what each makes of a participant, and the standing that follows."""
