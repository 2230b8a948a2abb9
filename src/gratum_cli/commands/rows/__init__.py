"""Rows: choose, order and script"""
