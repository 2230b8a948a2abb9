"""Help, man pages, completions and the command reference, all made from the commands' declarations."""
