"""What readers are shown of the outbox, and for how long."""
