"""The certificate checker. It imports nothing from the solver."""
