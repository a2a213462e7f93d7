"""Users' JSON and YAML files."""
