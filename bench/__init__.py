"""Measures the hub beside the floor and its peers, on loopback. Run `python -m bench --help`."""
