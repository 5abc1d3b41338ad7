"""Bytes with a record: who may read them belongs to the record, never to the hash."""
