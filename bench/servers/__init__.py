"""Starting and setting up each server that a scenario can put under load."""
