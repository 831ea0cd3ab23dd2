"""The tokenized form of a fetched page, which strategies receive."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.modes.topical.corpus import Corpus, TermBag, Terms
from analysis.records import Link, Page


class TokenizedPage(NamedTuple):
    page_id: int  # of the selected address, in `PageFrontier`
    page: Page
    bag: TermBag
    # The title's terms and the text's, and from `length` on those of anchors outside the text.
    terms: Terms
    length: int
    links: Sequence[Link]
    targets: Terms  # each link's page ID
    starts: Terms  # each anchor's offset in `terms`
    ends: Terms
    closed_targets: Terms  # the IDs of the closed pages that its content links to

    def get_context_spans(self, word_count: int) -> tuple[Terms, Terms]:
        """Return the start and end of each anchor, extended by `word_count` words on each side."""
        in_text = self.starts < self.length
        return (
            np.where(in_text, np.maximum(self.starts - word_count, 0), self.starts),
            np.where(in_text, np.minimum(self.ends + word_count, self.length), self.ends),
        )


def tokenize_page(
    page_id: int,
    page: Page,
    links: Sequence[Link],
    targets: Sequence[int],
    corpus: Corpus,
    closed_targets: Sequence[int] = (),
) -> TokenizedPage:
    """Return `page` with its text and `links` as terms, and add it to `corpus`."""
    text, terms = page.text, list(corpus.iter_terms(page.title))
    starts, ends = [-1] * len(links), [-1] * len(links)
    offset = 0
    for index in sorted(range(len(links)), key=lambda index: links[index].at):
        link = links[index]
        if link.at >= offset:
            terms += corpus.iter_terms(text[offset : link.at])
            starts[index] = len(terms)
            terms += corpus.iter_terms(link.text)  # may be an image's alt text
            ends[index] = len(terms)
            offset = link.at + len(link.text) * text.startswith(link.text, link.at)
    terms += corpus.iter_terms(text[offset:])
    length = len(terms)
    for index, link in enumerate(links):
        if starts[index] < 0:
            starts[index] = len(terms)
            terms += corpus.iter_terms(link.text)
            ends[index] = len(terms)
    sequence = np.array(terms, np.int32)
    bag = TermBag.build_from_terms(sequence[:length])
    corpus.add_page(bag)
    columns = (np.array(column, np.int32) for column in (targets, starts, ends, closed_targets))
    return TokenizedPage(page_id, page, bag, sequence, length, links, *columns)
