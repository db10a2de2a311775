"""Infrastructure: compilation, cancellation, threads, processes and atomic file output."""
