"""What a worker needs to perform a run, whichever harness does the work."""
