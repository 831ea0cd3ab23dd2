"""A finished crawl's maps and files."""

import shutil
from collections.abc import Callable
from pathlib import Path

from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.csp import csp_override

from analysis.errors import UserError
from exports.maps.options import GEO_IGNORED_OPTIONS, MapOptions
from exports.output.atomic_write import OTHER_MODES_FILES, RESULT_FILES
from exports.output_registry import OUTPUTS
from issuespider.inputs.option_parser import get_declared_options
from issuespider.sources.warc.recorder import WARC_NAME
from issuespider.storage.crawl_directory import build_directory_name
from issuespider.storage.page_store import STORE_NAME
from issuespider.web.access import filter_owned
from issuespider.web.forms.fields import OptionsForm
from issuespider.web.jobs.commands import format_flags
from issuespider.web.jobs.completeness import rewrite_report
from issuespider.web.jobs.outputs import get_cached_output, read_glyph_warning
from issuespider.web.metadata import sync_metadata
from issuespider.web.models import Crawl
from issuespider.web.views.crawls import get_crawl_context, get_finished_crawl

IMAGE_FORMATS = "svg", "pdf", "png", "jpg", "tiff"

_OWNER_ONLY_FILES = {
    STORE_NAME: "all that was observed",
    WARC_NAME: "every response, as a web archive",
}
_MAIN_OPTIONS = "kind", "top", "size", "colour"

# These pages contain crawled text, so they get an opaque origin, without cookies or forms.
apply_sandbox_csp = csp_override(
    {
        "sandbox": ["allow-scripts allow-popups allow-popups-to-escape-sandbox allow-downloads"],
        "frame-ancestors": ["'self'"],
    }
)


class MapForm(OptionsForm):
    def __init__(self, request: HttpRequest) -> None:
        options = get_declared_options(MapOptions)
        del options["title"], options["legend"]  # taken from the crawl
        defaults = {name: option.default for name, option in options.items()}
        values = defaults | request.GET.dict()
        if values["kind"] == "geo":
            values |= {name: defaults[name] for name in GEO_IGNORED_OPTIONS}
        super().__init__(values)
        self.add_options(options.values(), {})


def show_maps(request: HttpRequest, key: str) -> HttpResponse:
    """Show the map options of crawl `key`, with the map or with its error beside the field."""
    crawl, form = get_finished_crawl(request, key), MapForm(request)
    if request.GET and form.is_valid():  # the iframe then gets the cached map
        suffix = request.GET.get("format", "")
        try:
            _draw_map(crawl, form, suffix if suffix in IMAGE_FORMATS else "html")
        except UserError as error:
            form.add_error(error.option or None, str(error))
    context = {
        "form": form,
        "main_fields": form.get_field_rows(_MAIN_OPTIONS),
        "advanced_fields": form.get_field_rows(
            name for name in form.options if name not in _MAIN_OPTIONS
        ),
        "image_formats": IMAGE_FORMATS,
        "geo_ignored_options": GEO_IGNORED_OPTIONS,
    }
    return render(request, "maps.html", get_crawl_context(request, key) | context)


@apply_sandbox_csp
def serve_map(request: HttpRequest, key: str, suffix: str) -> HttpResponseBase:
    """Return the map of crawl `key` in the format `suffix`, with the query's options."""
    crawl, form = get_finished_crawl(request, key), MapForm(request)
    if suffix not in ("html", *IMAGE_FORMATS):
        raise Http404
    try:
        if not form.is_valid():
            raise UserError("Some of the map's options are not valid.")
        path = _draw_map(crawl, form, suffix)
    except UserError as error:
        if error.option and suffix in IMAGE_FORMATS:
            return redirect(
                reverse("maps", args=[key], query=request.GET.dict() | {"format": suffix})
            )
        return _render_error(request, error)
    # An SVG viewer uses its own fonts.
    warning = "" if suffix == "svg" else read_glyph_warning(path.parent)
    if warning and "download" not in request.GET:
        shutil.rmtree(path.parent, ignore_errors=True)  # redraw once the font is installed
        return render(request, "missing_glyphs.html", {"crawl": crawl, "warning": warning})
    return build_file_response(request, lambda: path, crawl.title)


def _draw_map(crawl: Crawl, form: MapForm, suffix: str) -> Path:
    options = form.collect_options(Path(), changed_only=True)
    flags = format_flags(options | {"title": crawl.title, "legend": crawl.legend})
    return get_cached_output([crawl], "map", *flags, file=f"map.{suffix}") / f"map.{suffix}"


def list_downloads(request: HttpRequest, key: str) -> HttpResponse:
    """Show the files and exports of crawl `key`."""
    crawl, context = get_finished_crawl(request, key), get_crawl_context(request, key)
    files = _list_files(request, crawl)
    context["files"] = [
        (name, text, (crawl.directory / name).stat().st_size) for name, text in files
    ]
    has_pages = crawl.options.get("by") == "page"
    exports = [item for item in OUTPUTS.items() if has_pages or item[0] != "pages_gexf"]
    context |= {"exports": exports if crawl.is_network else [], "image_formats": IMAGE_FORMATS}
    return render(request, "downloads.html", context)


@apply_sandbox_csp
def serve_file(request: HttpRequest, key: str, name: str) -> HttpResponseBase:
    """Return the file `name` from the directory of crawl `key`."""
    crawl = get_finished_crawl(request, key)
    if name not in dict(_list_files(request, crawl)):
        raise Http404
    sync_metadata(crawl)
    if name == "report.html" and "download" not in request.GET:
        return build_report_response(crawl.directory / name, crawl)
    return build_file_response(request, lambda: crawl.directory / name, crawl.title)


def serve_export(request: HttpRequest, key: str, name: str) -> HttpResponseBase:
    """Return the export `name` of crawl `key`."""
    crawl = get_finished_crawl(request, key)
    if name not in OUTPUTS:
        raise Http404
    file_name = OUTPUTS[name].file_name
    return build_file_response(
        request, lambda: get_cached_output([crawl], "export", name) / file_name, crawl.title
    )


def serve_actors_table(request: HttpRequest, key: str) -> HttpResponseBase:
    """Return the editable actors table of crawl `key`."""
    crawl, name = get_finished_crawl(request, key), "actors-table.csv"
    return build_file_response(
        request, lambda: get_cached_output([crawl], "actors", file=name) / name, crawl.title
    )


def build_report_response(path: Path, crawl: Crawl) -> HttpResponse:
    """Return the report at `path`, with the app's wording and links back to `crawl`."""
    report = rewrite_report(path.read_bytes(), crawl)
    navigation = render_to_string("report_navigation.html", {"crawl": crawl})
    return HttpResponse(report.replace(b"<body>", b"<body>" + navigation.encode(), 1))


def build_file_response(
    request: HttpRequest, get_path: Callable[[], Path], title: str
) -> HttpResponseBase:
    """Return the file at `get_path()`: HTML inline, others as downloads prefixed with `title`."""
    try:
        path = get_path()
    except UserError as error:
        return _render_error(request, error)
    is_inline = path.suffix == ".html" and "download" not in request.GET
    name = f"{build_directory_name(title)}-{path.name}"
    content_type = "text/csv; charset=utf-8" if path.suffix == ".csv" else None
    return FileResponse(
        path.open("rb"), as_attachment=not is_inline, filename=name, content_type=content_type
    )


def _render_error(request: HttpRequest, error: UserError) -> HttpResponse:
    return render(request, "output_error.html", {"error": error}, status=422)


def _list_files(request: HttpRequest, crawl: Crawl) -> list[tuple[str, str]]:
    files = RESULT_FILES | OTHER_MODES_FILES
    if filter_owned(Crawl, request).filter(pk=crawl.pk).exists():
        files |= _OWNER_ONLY_FILES
    return [(name, text) for name, text in files.items() if (crawl.directory / name).is_file()]
