"""An organisation's frozen datasets, its training jobs and its model versions."""
