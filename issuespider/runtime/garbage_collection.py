"""Stops the cyclic garbage collector from repeatedly scanning long-lived objects."""

import atexit
import gc


def configure_garbage_collector() -> None:
    """Call after start-up. A crawl allocates many small objects and few reference cycles."""
    gc.freeze()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # skips the final collection, which is slower than process exit
