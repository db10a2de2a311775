"""Valid inequalities. Each separator takes a fractional point and returns the shapes of rows that it violates."""
