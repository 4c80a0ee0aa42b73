"""Backing up, restoring and checking a whole installation."""
