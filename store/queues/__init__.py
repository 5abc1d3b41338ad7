"""What needs a person: five queues, read from the current state and never from events."""
