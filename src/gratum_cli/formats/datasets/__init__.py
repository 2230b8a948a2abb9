"""Data sets: folders of files, with a level of folders named FIELD=VALUE for each partition field."""
