"""A network as it learns: the board that /train plays, and the same as a diagram for lessons."""
