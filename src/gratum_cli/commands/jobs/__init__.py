"""Jobs: run SQL in windows"""
