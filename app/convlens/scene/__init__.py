"""What a user describes, and where it is kept."""
