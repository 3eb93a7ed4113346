"""What runs and scenes share as workloads: their options, their progress and their controls."""
