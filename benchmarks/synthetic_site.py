"""A site to audit, half of it pages: `python -m benchmarks.synthetic_site DIRECTORY RESOURCES`."""

import random
import sys
from pathlib import Path


def main() -> None:
    directory, page_count = Path(sys.argv[1]), int(sys.argv[2]) // 2
    rng = random.Random(1)
    children: list[list[int]] = [[] for _ in range(page_count)]
    for page in range(1, page_count):  # a few pages are indexes of many
        children[int((page * rng.random() ** 2) ** 0.75)].append(page)
    (directory / "articles").mkdir(parents=True)
    for page in range(page_count):
        menu = range(min(page_count, 30))
        related_pages = (rng.randrange(page + 1) for _ in range(20))
        links = "".join(
            f'<li><a href="/articles/story-number-{target}.html#text">The story of {target}</a>'
            for target in (*menu, *related_pages, *children[page])
        )
        image_path = f"articles/picture-{page}.png"
        if rng.random() < 0.995:
            (directory / image_path).write_bytes(b"png")
        html = (
            f'<title>{page}</title><img src="/{image_path}"><p id=text>{"word " * 500}<ul>{links}'
        )
        (directory / f"articles/story-number-{page}.html").write_text(html)
    (directory / "index.html").write_text('<a href="/articles/story-number-0.html">Start</a>')


if __name__ == "__main__":
    main()
