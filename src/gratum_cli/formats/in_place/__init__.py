"""Files that are changed in place. A format's `editor` writes anew only what the steps changed."""
