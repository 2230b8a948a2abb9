"""What is special to each kind of database."""
