"""Transports tasks to workers and reports to the coordinator: in memory, by socket or Redis."""
