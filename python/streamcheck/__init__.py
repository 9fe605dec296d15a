"""The `streamcheck` program, and a pytest plugin that runs it: see `streamcheck.pytest_plugin`."""
