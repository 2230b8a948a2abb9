"""Groups: aggregate and reshape"""
