"""The models of the strategy `auto`, which give each edge a match probability from the weights and the answers."""
