"""Seed lists (Harvester): extract URLs from text or a file, then edit and check them."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from analysis.errors import UserError, attribute_errors
from exports.output.wording import format_count
from issuespider.inputs.files import MAX_FILE_BYTES
from issuespider.inputs.seeds import NO_ADDRESS, ExtractedSeeds, extract_seeds, format_unusable
from issuespider.inputs.table_reader import read_bytes, read_text
from issuespider.web.access import filter_owned, get_user
from issuespider.web.forms.wording import format_today
from issuespider.web.jobs.tasks import MAX_SEEDS_PER_CHECK, check_seeds
from issuespider.web.models import Crawl, SeedList

MAX_LISTS = 500  # per user

_ROWS_PER_PAGE = 100


class SeedInputForm(forms.Form):
    text = forms.CharField(required=False, widget=forms.Textarea({"rows": 8}))
    file = forms.FileField(required=False)

    def add_seeds_to(self, extracted: ExtractedSeeds) -> None:
        """Merge the seeds of the text and file fields into `extracted`."""
        if text := self.cleaned_data["text"]:
            with attribute_errors("text"):
                extracted.merge_seeds(extract_seeds(read_text(text)))
        if file := self.cleaned_data["file"]:
            with attribute_errors("file"):
                source = read_bytes(file.read(MAX_FILE_BYTES + 1), file.name)
                extracted.merge_seeds(extract_seeds(source))


class EditResult(NamedTuple):
    """A list after the edits to one page of its rows."""

    seeds: ExtractedSeeds
    errors: dict[str, tuple[str, str]]  # the typed text and the message, by the row's stored URL
    end_index: int  # of the first seed after that page


def show_home(request: HttpRequest) -> HttpResponse:
    """Show the seed input form and the user's latest crawls."""
    recent_crawls = filter_owned(Crawl, request).defer("options").order_by("-created")[:3]
    return render(request, "home.html", {"form": SeedInputForm(), "crawls": recent_crawls})


def create_seed_list(request: HttpRequest) -> HttpResponse:
    """Show the user's seed lists, and create one from the posted text or file."""
    seed_lists = filter_owned(SeedList, request).defer("urls", "checks").order_by("-created")
    form = SeedInputForm(*(request.POST, request.FILES) if request.method == "POST" else ())
    if form.is_valid():
        extracted = ExtractedSeeds()
        try:
            form.add_seeds_to(extracted)
            if not extracted.urls:
                lines = format_unusable(extracted.rejected_addresses)
                name = "file" if form.cleaned_data["file"] else "text"
                raise UserError(
                    "\n".join(["There is no web address in that.", *lines]), option=name
                )
            if seed_lists.count() >= MAX_LISTS:
                raise UserError(f"You have {MAX_LISTS} lists, which is the limit. Delete some.")
        except UserError as error:
            form.add_error(error.option or None, str(error))
        else:
            upload = form.cleaned_data["file"]
            title = upload.name if upload else f"Seeds of {format_today()}"
            seed_list = SeedList(owner=get_user(request), title=title)
            _save_seed_list(request, seed_list, extracted)
            return redirect(seed_list)
    return render(request, "seed_lists.html", {"form": form, "seed_lists": seed_lists})


def show_seed_list(request: HttpRequest, key: str) -> HttpResponse:
    """Show the list `key` from index `start`. Every button but Delete saves the edits first."""
    seed_list = get_object_or_404(filter_owned(SeedList, request), key=key)
    action = request.POST.get("action")
    if action == "delete":
        seed_list.delete()
        messages.success(request, f"Deleted “{seed_list.title}”.")
        return redirect("seed-lists")
    start = 0
    with suppress(ValueError):
        start = max(int(request.GET.get("start", 0)), 0)
    if not action:
        response = _render_seed_list(request, seed_list, SeedInputForm(), start)
        if request.session.pop(f"download-{key}", False):
            response["Refresh"] = f"0; url={reverse('seeds-download', args=[key])}"
        return response
    form = SeedInputForm(request.POST, request.FILES)
    edits = _save_edits(request, seed_list, form, start)
    if edits.errors or form.errors:
        return _render_seed_list(request, seed_list, form, start, edits)
    match action:
        case "use":
            return redirect(reverse("choose-mode", query={"seeds": key}))
        case "check":
            _enqueue_seed_check(seed_list)
        case "download":  # from the reloaded page, whose rows then match the saved list
            request.session[f"download-{key}"] = True
        case "next":
            start = edits.end_index
        case "previous":
            start = max(start - _ROWS_PER_PAGE, 0)
    return redirect(f"{seed_list.get_absolute_url()}?start={start}")


def _render_seed_list(
    request: HttpRequest,
    seed_list: SeedList,
    form: SeedInputForm,
    start: int,
    edits: EditResult | None = None,
) -> HttpResponse:
    start = start if start < seed_list.size else max(seed_list.size - _ROWS_PER_PAGE, 0)
    errors = edits.errors if edits else {}
    end = min(max(start + _ROWS_PER_PAGE, edits.end_index if edits else 0), seed_list.size)
    rows = [
        (url, *errors.get(url, (url, "")), *seed_list.checks.get(url, ("", "")))
        for url in seed_list.urls[start:end]
    ]
    status_counts = Counter(
        seed_list.checks[url][0] for url in seed_list.urls if url in seed_list.checks
    )
    context: dict[str, object] = {"seed_list": seed_list, "form": form, "rows": rows}
    context["status_counts"] = status_counts.most_common()
    context |= {"start": start, "end": end, "max_seeds_per_check": MAX_SEEDS_PER_CHECK}
    context["unchecked_count"] = seed_list.size - status_counts.total()
    return render(request, "seed_list.html", context)


def download_seeds(request: HttpRequest, key: str) -> HttpResponse:
    """Return the URLs of the seed list `key` as a text file."""
    seed_list = get_object_or_404(filter_owned(SeedList, request), key=key)
    lines = "".join(f"{url}\n" for url in seed_list.urls)
    return HttpResponse(lines, "text/plain", headers={"Content-Disposition": "attachment"})


def _save_edits(
    request: HttpRequest, seed_list: SeedList, form: SeedInputForm, start: int
) -> EditResult:
    """Save the valid edits to rows, even if another row or the addition in `form` is invalid."""
    seed_list.title = request.POST.get("title", "").strip()[:300] or seed_list.title
    edits, result = EditResult(ExtractedSeeds(), {}, start), None
    try:
        edits = _apply_edits(seed_list, request, start)
        result = edits.seeds
        if form.is_valid() and not edits.errors:  # otherwise the addition stays in its field
            extended = ExtractedSeeds(dict(result.pages), duplicate_count=result.duplicate_count)
            form.add_seeds_to(extended)
            result = extended
    except UserError as error:
        form.add_error(error.option or None, str(error))
    if result:
        is_quiet = request.POST["action"] != "save" or bool(edits.errors or form.errors)
        _save_seed_list(request, seed_list, result, is_quiet=is_quiet)
    return edits


def _apply_edits(seed_list: SeedList, request: HttpRequest, start: int) -> EditResult:
    """Rows are identified by their stored URL, so a stale page changes no other row."""
    texts = dict(zip(request.POST.getlist("was"), request.POST.getlist("url"), strict=False))
    removed_urls, stored_urls = set(request.POST.getlist("remove")), set(seed_list.urls)
    # An edit to a row that another tab has since changed becomes a new row.
    stale_urls = [url for url in texts if url not in stored_urls and texts[url].strip() != url]
    result, errors, end_index = ExtractedSeeds(), {}, start
    for url in (*seed_list.urls, *stale_urls):
        text = "" if url in removed_urls else texts.get(url, url).strip()
        if text == url:
            result.add_url(url)
        elif text:
            row_seeds = extract_seeds(read_text(text))
            if row_seeds.urls and not row_seeds.skipped_lines:
                result.merge_seeds(row_seeds)
            else:
                reasons = "; ".join(
                    f"{entry.reason}: {entry.text}" for entry in row_seeds.skipped_lines
                )
                errors[url] = text, f"Not saved: {reasons or NO_ADDRESS}"
                result.add_url(url)
        if url in texts:
            end_index = len(result.pages)
    return EditResult(result, errors, end_index)


def _save_seed_list(
    request: HttpRequest, seed_list: SeedList, extracted: ExtractedSeeds, *, is_quiet: bool = False
) -> None:
    seed_list.urls, seed_list.size = list(extracted.urls), len(extracted.urls)
    seed_list.save(update_fields=["title", "urls", "size"] if seed_list.pk else None)
    if not is_quiet:
        message = f"Saved {format_count(seed_list.size, 'seed')}."
        if extracted.duplicate_count:
            message += f" Left out {format_count(extracted.duplicate_count, 'duplicate')}."
        messages.success(request, message)
    warn_skipped_lines(request, extracted)


def warn_skipped_lines(request: HttpRequest, extracted: ExtractedSeeds) -> None:
    """Add a warning to `request` that lists the skipped lines of `extracted`, if any."""
    if lines := format_unusable(extracted.skipped_lines):
        messages.warning(request, "\n".join(["Not used:", *lines]))


@transaction.atomic
def _enqueue_seed_check(seed_list: SeedList) -> None:
    """Enqueue a check of the unchecked seeds or, if there are none, of all seeds."""
    checks = {url: seed_list.checks[url] for url in seed_list.urls if url in seed_list.checks}
    checks = {} if len(checks) == seed_list.size else checks
    queryset = SeedList.objects.filter(pk=seed_list.pk, is_checking=False, size__gt=0)
    if queryset.update(is_checking=True, checks=checks, problem=""):
        check_seeds.enqueue(seed_list.key)
