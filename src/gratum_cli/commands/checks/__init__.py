"""Checks: inspect and gate data"""
