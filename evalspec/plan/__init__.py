"""The compiler: a spec is resolved and hashed, then bound to its data."""
