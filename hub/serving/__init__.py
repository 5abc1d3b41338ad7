"""From a socket to a door: where the hub listens, its connections, and the room that requests take."""
