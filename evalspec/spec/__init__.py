"""The spec language: YAML with positions, and one pydantic model a block."""
