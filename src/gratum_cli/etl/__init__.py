"""SQL jobs: phases that run in order inside one database, the main one in windows."""
