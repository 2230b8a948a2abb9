"""Values that look along the rows of a group, such as `v - lag(v)` and `v / sum(v)`.

`plan` puts the work in order, `steps` takes the batches through it, and `backward` and `forward` have the
functions that need only earlier rows, and those that need later ones too.
"""
