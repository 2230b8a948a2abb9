"""Databases: connections, bulk loads and windowed jobs."""
