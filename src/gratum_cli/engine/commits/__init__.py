"""When work counts as done: outputs are staged, then committed, and state follows the rows that arrived."""
