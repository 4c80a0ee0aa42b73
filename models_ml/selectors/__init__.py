"""Everything that reads: for pages, the API, reports and the services."""
