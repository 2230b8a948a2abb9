"""Batches, steps and pipelines, and the rules that every command shares."""
