"""Spread and collect: a step's batches go to workers, and their results come back in input order.

`task` is what a worker does with a batch. A pool is where that happens: in threads, in processes or on a
Dask cluster. `spread` drives any of them through bounded queues.
"""
