"""The report's Jinja templates and stylesheet."""
