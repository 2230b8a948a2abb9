"""Types: convert values"""
