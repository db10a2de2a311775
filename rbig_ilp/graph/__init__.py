"""The solver's integer-weighted graph and its basic algorithms."""
