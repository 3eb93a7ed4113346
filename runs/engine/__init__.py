"""The engine that makes a workload's calls, for runs and scenes alike. Start at `work_loop.py`."""
