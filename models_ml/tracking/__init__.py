"""Matching a plot's photos between dates, and following each plant from one to the next."""
