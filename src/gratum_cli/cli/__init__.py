"""The command line: from words to steps, and from results to messages and exit codes."""
