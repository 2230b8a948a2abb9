"""OpenPGP for the files that rows name."""
