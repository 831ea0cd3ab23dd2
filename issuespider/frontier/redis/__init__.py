"""The distributed frontier: tasks and reports pass through Redis.

Tasks are entries of a stream, whose consumer group records each lease. Reports return on a list.
The store is authoritative, so after a Redis failure or data loss the keys are recreated.
"""
