"""The files of a web directory, with their formats detected by content."""

import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from analysis.errors import UserError
from analysis.evaluation.topic_generation.categories import Category, Listing, parse_category
from analysis.evaluation.topic_generation.selection import CategoryFilter
from issuespider.inputs.files import ByteStream, decompress_stream, open_bytes
from issuespider.tools.topic_generation import curlie, listing_table, odp

_LISTING_SUFFIXES = (".tsv", ".rdf", ".u8", ".tar", ".tgz")
_TAR_SIGNATURES = (b"ustar\0", b"ustar ")


class DirectoryFiles:
    """RDF dumps, Curlie's files and tables: single files, or in directories or tar archives."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._files = list(dict.fromkeys(file for path in paths for file in _find_files(path)))
        self.warnings: set[str] = set()
        self._category_paths: dict[str, str] = {}  # of Curlie's categories, by id
        self.base_url = listing_table.BASE_URL
        has_sites = False
        for path in self._files:
            with open_bytes(path) as outer_file:
                for name, file in _iter_members(outer_file, path):
                    if odp.is_rdf(head := file.peek()):
                        self.base_url = odp.BASE_URL
                    elif curlie.has_categories(head):
                        self._category_paths.update(curlie.read_category_paths(file, name))
                        self.base_url = curlie.BASE_URL
                    elif curlie.has_sites(head):
                        has_sites = True
        if has_sites != bool(self._category_paths):
            present_part, missing_suffix = (
                ("sites", "-s.tsv") if has_sites else ("categories", "-c.tsv")
            )
            raise UserError(
                f"Only Curlie's {present_part} were found. "
                f"Add the {missing_suffix} file as it was downloaded, with tabs and no quotes."
            )

    def iter_listings(self, category_filter: CategoryFilter) -> Iterator[Listing]:
        """Yield the listings in the categories that `category_filter` accepts."""
        categories: dict[str, Category | None] = {
            category_id: category if category_filter(category := parse_category(path)) else None
            for category_id, path in self._category_paths.items()
        }
        for path in self._files:
            with open_bytes(path) as outer_file:
                for name, file in _iter_members(outer_file, path):
                    if odp.is_rdf(head := file.peek()):
                        yield from odp.read_rdf_listings(file, name, category_filter, self.warnings)
                    elif not head or curlie.has_categories(head):
                        continue
                    elif curlie.has_sites(head):
                        yield from curlie.read_site_listings(file, name, categories, self.warnings)
                    else:
                        yield from listing_table.read_table_listings(
                            file, name, category_filter, self.warnings
                        )


def _iter_members(file: ByteStream, path: Path) -> Iterator[tuple[str, ByteStream]]:
    """Yield the name and stream of `file`, or of its members if it is a tar archive."""
    if file.peek()[257:263] not in _TAR_SIGNATURES:
        yield str(path), file
        return
    with tarfile.open(fileobj=file, mode="r:") as archive:
        for member in archive:
            is_listing_file = member.isfile() and _is_listing_file(Path(member.name))
            if is_listing_file and (content := archive.extractfile(member)):
                yield f"{path}:{member.name}", decompress_stream(content)


def _find_files(path: Path) -> list[Path]:
    if not path.exists():
        raise UserError(f"There is no file {path}.")
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise UserError(f"{path} is a pipe, but a directory is read twice. Save it as a file.")
    files = sorted(file for file in path.rglob("*") if _is_listing_file(file) and file.is_file())
    if not files:
        raise UserError(f"{path} holds no .tsv or .rdf.u8 file.")
    return files


def _is_listing_file(path: Path) -> bool:
    """Return false for licences, macOS metadata files and dumps without listings."""
    name = path.name.lower().removesuffix(".gz")
    is_other = name.startswith((".", "structure.", "kt-structure.", "terms.", "redirect."))
    return name.endswith(_LISTING_SUFFIXES) and not is_other
