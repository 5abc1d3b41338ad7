"""Facts and rules: records, the schema, and every state change as a function over a transaction."""
