"""The types of quality check, one to a file. `annotation.spec.checks.BaseCheck` says what each can define."""
