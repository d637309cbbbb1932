"""Live rooms: where a lecturer is, what they asked, and what the hall answered."""
