"""The files that harnesses and the hub keep in a folder, as bytes and as values."""
