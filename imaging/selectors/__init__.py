"""Everything that reads photos, surveys and their measurements."""
