"""The request timeout of one visit. It adapts, since one stalled visit delays its whole round."""

_FIRST_ATTEMPT_FRACTION = 1 / 3  # of the timeout, for an attempt that can be retried
_UNRESPONSIVE_FRACTION = 1 / 6
_UNRESPONSIVE_TIMEOUT_COUNT = 2  # consecutive
_LATENCY_MULTIPLIER = 4  # the minimum timeout, as a multiple of the slowest response


class AdaptiveTimeout:
    def __init__(self, timeout: float) -> None:
        self._max_timeout = timeout
        self._can_retry = True  # timeouts are slow, so a visit retries only one
        self._consecutive_timeouts = 0
        self._max_latency = 0.0
        self._has_served_page = False  # slow sites serve robots.txt and redirects fast

    def get_timeout(self, *, may_retry: bool) -> float:
        """Return the next request's timeout in seconds. It may be shorter if `may_retry`."""
        fraction = 1.0
        if may_retry and self._can_retry:
            fraction = _FIRST_ATTEMPT_FRACTION
        elif self._has_served_page and self._consecutive_timeouts >= _UNRESPONSIVE_TIMEOUT_COUNT:
            fraction = _UNRESPONSIVE_FRACTION
        timeout = max(self._max_timeout * fraction, self._max_latency * _LATENCY_MULTIPLIER)
        return min(timeout, self._max_timeout)

    def record_response(self, seconds: float, *, is_page: bool) -> None:
        """Record a response that took `seconds`. `is_page` excludes robots.txt and redirects."""
        if seconds > self._max_timeout * _FIRST_ATTEMPT_FRACTION > self._max_latency:
            self._can_retry = True  # the first attempt's timeout was too short
        self._max_latency = max(self._max_latency, seconds)
        self._has_served_page |= is_page
        self._consecutive_timeouts = 0

    def record_timeout(self) -> bool:
        """Record a timeout, and return whether the request may be retried."""
        self._consecutive_timeouts += 1
        can_retry, self._can_retry = self._can_retry, False
        return can_retry
