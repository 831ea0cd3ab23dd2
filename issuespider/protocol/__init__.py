"""The messages and interfaces between the coordinator, workers and page sources."""
