"""Fields: add, remove and clean"""
