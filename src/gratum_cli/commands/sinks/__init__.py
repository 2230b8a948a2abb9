"""Sinks: write rows"""
