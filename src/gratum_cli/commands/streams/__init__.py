"""Streams: combine and nest pipelines"""
