"""Recruiting and paying through Prolific.

`urls` and `receivers` load in every web worker, so httpx and jwt are imported only where a call is made.
"""
