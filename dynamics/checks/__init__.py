"""Proofs and counterexamples for formulas that users bring."""
