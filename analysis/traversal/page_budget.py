"""Allocates `max_pages` among the rounds and visits of a crawl."""

from bisect import bisect_right


def allocate_pages(
    remaining_pages: int, remaining_rounds: int, visit_count: int, max_pages_per_site: int
) -> list[int]:
    """Return the page ceiling of each visit of a round, in rank order.

    With fewer pages than visits, the first visits get one page each.

    >>> allocate_pages(100, 2, 3, 500), allocate_pages(4, 2, 3, 500)
    ([16, 16, 16], [1, 1, 0])
    """
    page_count = max(remaining_pages // remaining_rounds, min(remaining_pages, 1))
    if page_count < visit_count:
        return [1] * page_count + [0] * (visit_count - page_count)
    return [min(page_count // visit_count, max_pages_per_site) for _ in range(visit_count)]


def allocate_seed_pages(
    max_pages: int, round_count: int, seed_counts: list[int], max_pages_per_site: int
) -> list[int]:
    """Return the page ceilings of the first round, in which each seed gets a page.

    `seed_counts` has the number of seeds on each site. Beyond those, sites get equal shares.

    >>> allocate_seed_pages(30, 3, [1, 1, 8], 500), allocate_seed_pages(30, 3, [1, 1, 20], 500)
    ([1, 1, 8], [1, 1, 20])
    >>> allocate_seed_pages(60, 3, [1, 1, 8], 500)
    [6, 6, 8]
    """
    minimums = [min(seed_count, max_pages_per_site) for seed_count in seed_counts]
    if sum(minimums) > max_pages:  # forced-in sites are in addition to the seeds
        return allocate_pages(max_pages, 1, len(minimums), max_pages_per_site)

    def count_pages(share: int) -> int:
        return sum(max(minimum, share) for minimum in minimums)

    shares = range(1, max_pages_per_site + 1)
    share = bisect_right(shares, max_pages // round_count, key=count_pages)
    return [max(minimum, share) for minimum in minimums]
