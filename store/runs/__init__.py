"""Skills that a harness performs on a worker, with nobody at a keyboard."""
