"""What the formats with a header share: finding it, naming its fields, and fitting rows under it."""
