"""The workflow's configuration, validated."""
