"""Extract a page's text, its link offsets and the features that a census filters on."""

from functools import lru_cache

from msgspec.structs import replace
from turbohtml import Document

from analysis.records import PageFeatures
from analysis.text.keyword_matching import KeywordMatcher
from analysis.text.language_detection import detect_language
from analysis.text.tokenization import tokenize_page_text
from issuespider.parsing.blog_detection import is_blog
from issuespider.parsing.link_extraction import ExtractionResult
from issuespider.parsing.main_text import extract_main_text, extract_text_with_anchors
from issuespider.protocol.messages import WorkerConfig

_compile_keywords = lru_cache(16)(KeywordMatcher)  # a worker may serve several crawls


def analyze_page_text(
    config: WorkerConfig, document: Document, url: str, extraction: ExtractionResult
) -> None:
    """Add to `extraction` the text, offsets and features of `document` that `config` requires."""
    if config.link_context:
        text, offsets = extract_text_with_anchors(document, set(extraction.links.values()))
        extraction.links = {
            replace(link, at=offsets.get(anchor, -1)): anchor
            for link, anchor in extraction.links.items()
        }
    else:
        text = extract_main_text(document)
    if config.keep_text:
        extraction.text = text
    if site_filter := config.site_filter:
        words = tokenize_page_text(extraction.title, text)
        full_text = f"{extraction.title}\n{text}"
        model, reject_model = site_filter.model, site_filter.reject_model
        extraction.features = PageFeatures(
            words=len(words),
            language=detect_language(text) or detect_language(full_text),
            is_blog=is_blog(document, url),
            keywords=tuple(_compile_keywords(site_filter.keywords).count_matches(full_text)),
            probability=model.predict_probability(words) if model else None,
            reject_probability=reject_model.predict_probability(words) if reject_model else None,
        )
