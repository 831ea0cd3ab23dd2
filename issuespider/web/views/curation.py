"""Edit a crawl's actor overrides and options, and enqueue a re-analysis."""

from pathlib import Path
from typing import Any

import msgspec
from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from analysis.errors import UserError
from analysis.modes.registry import MODES, TOPICAL
from analysis.options.actor_overrides import ActorsTable
from exports.formats.actor_overrides_csv import DECISION_COLUMNS, format_decision_cells
from exports.output.atomic_write import write_csv
from issuespider.coordinator.reanalysis import Reanalysis, get_fixed_options
from issuespider.inputs.option_parser import get_declared_options
from issuespider.inputs.readers.actors import TableError
from issuespider.web.access import filter_owned, get_user
from issuespider.web.configuration import get_site_config
from issuespider.web.forms.fields import GRID_FILE_NAME, OptionsForm
from issuespider.web.jobs import submission
from issuespider.web.jobs.commands import format_flags
from issuespider.web.jobs.indexing import copy_options
from issuespider.web.models import Crawl
from issuespider.web.views.crawls import get_crawl_context

_COLUMNS = "site", *DECISION_COLUMNS, "url"
_MAX_ACTORS, _MAX_ROWS, _BLANK_ROWS = 150, 400, 3
_HIDDEN_OPTIONS = "allow_private", "known"

type Row = dict[str, str]


class AnalysisForm(OptionsForm):
    title = forms.CharField(label="Name of the new analysis", max_length=300)

    def __init__(self, crawl: Crawl, *form_arguments: Any) -> None:
        super().__init__(*form_arguments)
        mode = MODES[crawl.mode]
        excluded_names = (*get_fixed_options(mode), *_HIDDEN_OPTIONS)
        declared = get_declared_options(mode.options).values()
        options = (option for option in declared if option.name not in excluded_names)
        self.add_options(options, crawl.options)
        self.fields["title"].initial = f"{crawl.title[:280]} (curated)"
        self.fields["actors"].label = "Or upload an edited table, instead of the one above"
        if mode is not TOPICAL:
            label = "Fetch any pages that the new settings need"
            self.fields["fetch"] = forms.BooleanField(label=label, required=False)


def curate_crawl(request: HttpRequest, key: str) -> HttpResponse:
    """Show the actors grid of the user's crawl `key`, and enqueue a re-analysis on POST."""
    crawl = get_object_or_404(filter_owned(Crawl, request), key=key)
    if not crawl.is_network:
        raise Http404
    is_post = request.method == "POST"
    form = AnalysisForm(crawl, *(request.POST, request.FILES) if is_post else ())
    all_rows = _build_rows(crawl)
    initial_rows = all_rows[:_MAX_ROWS] + [_create_blank_row()] * _BLANK_ROWS
    rows = _parse_posted_rows(request) if is_post else initial_rows
    hidden_rows = all_rows[_MAX_ROWS:]
    cell_error = None
    if form.is_valid():
        title = form.cleaned_data["title"]
        analysis = submission.create_crawl(get_user(request), title, crawl.mode)
        try:
            _enqueue_analysis(crawl, analysis, form, rows + hidden_rows)
        except UserError as error:
            # Line 1 is the header. An uploaded table replaces the grid.
            grid_lines = range(0) if "actors" in form.files else range(2, len(rows) + 2)
            if isinstance(error, TableError) and error.line in grid_lines:
                cell_error = error
            else:
                form.add_user_error(error, analysis.work_directory)
            submission.delete_files(analysis)
        else:
            return redirect(analysis)
    options = form.get_field_rows(name for name in form.options if name != "actors")
    context = {"form": form, "rows": rows, "hidden_row_count": len(hidden_rows)}
    context |= {"advanced_fields": options, "cell_error": cell_error}
    return render(request, "curate.html", get_crawl_context(request, key) | context)


def _build_rows(crawl: Crawl) -> list[Row]:
    """Return rows for the top actors of `crawl`, then for the other sites with overrides."""
    table = msgspec.convert(crawl.options.get("actors", {}), ActorsTable)
    overrides = {}
    for decision in table.rows:
        cells = dict(zip(_COLUMNS, (*format_decision_cells(decision), decision.url), strict=True))
        overrides[cells["site"].removeprefix("http://")] = cells
    rows = []
    for actor in crawl.actors.order_by("rank")[:_MAX_ACTORS]:
        site_text = actor.site if "." in actor.site else f"http://{actor.site}"
        row = overrides.pop(actor.site, _create_blank_row() | {"site": site_text})
        # An override's URL selects the site's entry page, so it must not be replaced.
        has_entry_url = row["force"] == "in" or row["url"]
        rows.append(row if has_entry_url else row | {"url": actor.url})
    return [*rows, *overrides.values()]


def _create_blank_row() -> Row:
    return dict.fromkeys(_COLUMNS, "")


def _parse_posted_rows(request: HttpRequest) -> list[Row]:
    columns = (request.POST.getlist(f"actor_{name}") for name in _COLUMNS)
    return [dict(zip(_COLUMNS, cells, strict=True)) for cells in zip(*columns, strict=False)]


def _enqueue_analysis(crawl: Crawl, analysis: Crawl, form: AnalysisForm, rows: list[Row]) -> None:
    analysis.work_directory.mkdir(parents=True)
    raw_options = form.collect_options(analysis.work_directory, changed_only=True)
    raw_options.setdefault("actors", _write_table(rows, analysis.work_directory / GRID_FILE_NAME))
    raw_options["title"] = analysis.title
    fetch = form.cleaned_data.get("fetch", False)
    if fetch and not get_site_config().options.allow_private:
        raw_options["allow_private"] = False  # even if the original crawl allowed it
    reanalysis = Reanalysis(crawl.directory, raw_options | {"out": analysis.directory}, fetch=fetch)
    copy_options(analysis, reanalysis.definition.options)
    flags = format_flags(raw_options) + ["--fetch"] * fetch
    analysis.analysis = ["analyse", str(crawl.directory), *flags]
    analysis.legend = crawl.legend
    analysis.pace = {name: value for name, value in crawl.pace.items() if name != "concurrency"}
    submission.enqueue_crawl(analysis)


def _write_table(rows: list[Row], path: Path) -> Path:
    write_csv(path, [_COLUMNS, *(list(row.values()) for row in rows)])
    return path
