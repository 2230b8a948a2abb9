"""Pipelines that run inside a step, as in `run`, `apply`, `branch` and `exchange`."""
