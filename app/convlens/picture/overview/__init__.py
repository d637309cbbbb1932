"""Every map of a network in one picture."""
