"""Work that the hub has accepted, from its admission to one of its ends."""
