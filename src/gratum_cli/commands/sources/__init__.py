"""Sources: read rows"""
