"""Work that is done elsewhere, and whose results come back in input order.

A pool is where that happens: in threads, in processes or on a Dask cluster. `sharing` gives workers parts of
a source's input, and `head` is what they do with one. `spread` gives them the batches of a step that has -j,
and `task` is what they do with one.
"""
