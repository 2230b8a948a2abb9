"""Web APIs: from the pages of an answer to rows."""
