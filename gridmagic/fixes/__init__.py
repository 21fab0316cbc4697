"""Edits to the user's cells that cure a finding."""
