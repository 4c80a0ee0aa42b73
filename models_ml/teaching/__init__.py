"""Refitting a model's last step from a few plants, without torch."""
