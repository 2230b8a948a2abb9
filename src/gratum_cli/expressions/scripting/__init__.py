"""The steps that add-step makes of a user's code."""
