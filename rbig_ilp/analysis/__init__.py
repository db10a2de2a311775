"""Analyses built on the solver: explanations, alternative optima and the scikit-learn estimator."""
