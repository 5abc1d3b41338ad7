"""Time and concurrency: trio tasks that own their state, and their ways out of the process."""
