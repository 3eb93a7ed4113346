"""The web server and the worker as processes: their options, queue and logs."""
