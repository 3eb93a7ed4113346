"""Making a workload's calls, for runs and scenes alike: claims, retries, pauses and interruptions."""
