"""The sentences in which the report's opening says how a source differs from people, or that it cannot tell."""
