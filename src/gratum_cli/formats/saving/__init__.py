"""From batches to files that are ready to be committed, in any format. `saver` leads."""
