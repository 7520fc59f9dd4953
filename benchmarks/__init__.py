"""Measurements on public data. Each module runs as `python -m benchmarks.NAME DATA_FOLDER`."""
