"""A task's way from its queue, through a worker and past its hooks, to its result."""
