"""Performing a run with a pinned harness, in the sandbox. It starts in `performer`."""
