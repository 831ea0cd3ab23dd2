"""Runs a plan, dispatches its tasks and owns the store."""
