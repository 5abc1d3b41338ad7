"""From an approved revision to the files of one harness. It starts in `export`."""
