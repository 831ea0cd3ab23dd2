"""Choose a mode and its settings, and launch a crawl."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import msgspec
from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from analysis.errors import UserError, attribute_errors
from analysis.modes.registry import ALL_MODES, COLINK, SAMPLE, Mode
from analysis.options.population import SampleOptions
from analysis.rules.site_rules import METHOD_VERSION
from issuespider.inputs.html_files import HTML_SUFFIXES
from issuespider.inputs.option_parser import (
    get_declared_options,
    get_run_options_class,
    validate_contact,
)
from issuespider.inputs.seeds import ExtractedSeeds, format_unusable, read_seeds
from issuespider.sources.browser.program import find_chromium
from issuespider.storage.page_store import CrawlHeader
from issuespider.web.access import filter_owned, filter_visible_crawls, get_user
from issuespider.web.configuration import get_site_config
from issuespider.web.forms.fields import OptionsForm
from issuespider.web.forms.wording import format_today
from issuespider.web.jobs.indexing import read_header
from issuespider.web.jobs.submission import create_crawl, launch_crawl
from issuespider.web.models import Crawl, SeedList, User, generate_key
from issuespider.web.views.seeds import warn_skipped_lines


class Preset(NamedTuple):
    label: str
    description: str
    options: dict[str, Any]


PRESETS = {
    "social": Preset(
        "Social network",
        "One iteration, with the seeds kept: who is close to them?",
        {"iterations": 1, "privilege": True},
    ),
    "issue": Preset(
        "Issue network",
        "Two iterations: who gathers around the issue?",
        {"iterations": 2, "privilege": False},
    ),
    "establishment": Preset(
        "Establishment network",
        "Three iterations: whom does everyone point to?",
        {"iterations": 3, "privilege": False},
    ),
}
MAIN_OPTIONS = {
    "colink": ["by", "depth"],
    "snowball": ["degrees", "depth"],
    "interactor": ["depth"],
    "census": ["max_sites", "language", "keywords", "blogs"],
    "sample": ["sample_size", "waves", "wave_size"],
    "topical": ["keywords", "description", "examples", "max_pages", "strategy"],
    "audit": ["external"],
}

_RUN_OPTIONS = "speed", "contact", "record"
_SINGLE_USER_OPTIONS = "delay", "concurrency"  # these could overload a site
_TOPICAL_MAX_PAGES = 300
_SAMPLE_DEFAULTS = SampleOptions(seeds=())
_COMMON_OPTIONS = "seeds", "exclude", "title"
_URL_LIST_OPTIONS = "seeds", "known", "examples"
_MAX_DRAFTS = 5  # per session, since each browser tab has its own draft
# Options whose values no form field can display, with their labels.
_INHERITED_OPTIONS = {
    "actors": "table of actors",
    "model": "model",
    "reject_model": "reject model",
    "known": "known sites",
    "examples": "examples",
    "site_rules": "site rules",
}
# A crawl of an earlier method version has these set to that version's behaviour.
_VERSIONED_OPTIONS = "tie_break", "max_redirect_checks", "max_visit_seconds"


class LaunchForm(OptionsForm):
    title = forms.CharField(label="Name", max_length=300, required=False)
    ignore_rejected = forms.BooleanField(
        label="Launch without the unused addresses", required=False
    )

    def __init__(
        self, mode: Mode, user: User | None, values: dict[str, Any], *form_arguments: Any
    ) -> None:
        super().__init__(*form_arguments)
        self.has_rejected_addresses = False
        options = get_declared_options(mode.options)
        del options["allow_private"]
        run_declarations = get_declared_options(get_run_options_class(mode))
        offered_names = _RUN_OPTIONS + _SINGLE_USER_OPTIONS * (user is None)
        options |= {
            name: run_declarations[name] for name in offered_names if name in run_declarations
        }
        if user:
            default_max_pages = values.get("max_pages", options["max_pages"].default)
            values = values | {"max_pages": min(default_max_pages, user.max_pages)}
        if user and mode is SAMPLE:  # reserve half of the pages for redirects
            max_wave_size = values["max_pages"] // _SAMPLE_DEFAULTS.waves // 2 or 1
            values.setdefault("wave_size", min(max_wave_size, _SAMPLE_DEFAULTS.wave_size))
        self.add_options(options.values(), values)
        if user:
            help_text = f"In the whole crawl. Your limit is {user.max_pages:,}"
            self.fields["max_pages"].help_text = help_text
        self.fields["title"].initial = values.get("title")
        if user and not get_site_config().options.open_archive:
            self.fields["is_shared"] = forms.BooleanField(
                label="Share it in the archive", required=False
            )
        if mode is COLINK:
            choices = [(name, name) for name in (*PRESETS, "own")]
            initial_options = {name: self.fields[name].initial for name in PRESETS["issue"].options}
            initial = next(
                (name for name in PRESETS if PRESETS[name].options == initial_options), "own"
            )
            self.fields["preset"] = forms.ChoiceField(choices=choices, initial=initial)
            # A preset hides this field, and a browser blocks a form with a hidden invalid number.
            self.fields["iterations"].widget = forms.TextInput({"inputmode": "numeric"})

    def clean(self) -> dict[str, Any]:
        """Apply the preset, validate across fields, and return the cleaned values."""
        values = self.cleaned_data
        if preset := PRESETS.get(values.get("preset", "")):
            values |= preset.options
            for name in preset.options:
                self.errors.pop(name, None)
        if values.get("seeds") == "" and not self.files.get("seeds_file"):
            self.add_error("seeds", "Give the seeds: type web addresses, or choose a file.")
        try:
            validate_contact(values.get("contact", ""))
        except UserError as error:
            self.add_error("contact", str(error))
        return values

    def validate_url_lists(self, arguments: dict[str, Any]) -> None:
        """Add an error to each list in `arguments` that has an invalid URL."""
        for name in _URL_LIST_OPTIONS:
            paths = arguments.get(name, [])
            paths = paths if isinstance(paths, list) else [paths]
            if name == "examples":  # a saved page is an example itself
                paths = [path for path in paths if path.suffix not in HTML_SUFFIXES]
            with attribute_errors(name):
                entries = read_seeds(paths).rejected_addresses
            if entries:
                self.has_rejected_addresses = True
                self.add_error(name, ["These would not be used:", *format_unusable(entries)])


def choose_mode(request: HttpRequest) -> HttpResponse:
    """Show the list of crawl modes."""
    modes = [ALL_MODES[name] for name in MAIN_OPTIONS]
    return render(request, "modes.html", {"modes": modes})


def configure_crawl(request: HttpRequest, name: str) -> HttpResponse:
    """Show the launch form of the mode `name`, and enqueue the crawl on POST."""
    if not (mode := ALL_MODES.get(name)):
        raise Http404
    user = get_user(request)
    form_arguments = (request.POST, request.FILES) if request.method == "POST" else ()
    key = request.GET.get("like")
    base_crawl = get_object_or_404(filter_visible_crawls(request), key=key) if key else None
    form = LaunchForm(mode, user, _get_initial_values(request, mode, base_crawl), *form_arguments)
    base_header = None
    if base_crawl and base_crawl.mode == name:
        base_header = _read_inherited_header(base_crawl)
    if base_header:
        inherited_labels = ", ".join(
            text for name, text in _INHERITED_OPTIONS.items() if name in base_header.options
        )
        form.fields["keep"] = forms.BooleanField(
            label=f"Keep the earlier crawl's {inherited_labels}",
            help_text="Any that you give here are used instead",
            initial=True,
            required=False,
        )
    form.initial = request.session.get("drafts", {}).get(request.GET.get("draft"), {})
    if "change_mode" in request.POST:
        return _save_draft(request, form)
    if form.is_valid():
        with TemporaryDirectory() as directory:
            try:
                arguments = form.collect_options(Path(directory))
                if not form.cleaned_data["ignore_rejected"]:
                    form.validate_url_lists(arguments)
                if not form.errors:
                    seeds = _launch_from_form(form, mode, user, arguments, base_header)
                    warn_skipped_lines(request, seeds)
                    return redirect("dashboard")
            except UserError as error:
                form.add_user_error(error, Path(directory))
    preset_options = list(PRESETS["issue"].options) if mode is COLINK else []
    main_names = ["seeds", *MAIN_OPTIONS[name], *preset_options]
    context = {
        "mode": mode,
        "form": form,
        "presets": PRESETS if mode is COLINK else {},
        "seed_fields": form.get_field_rows(["seeds"]),
        "preset_fields": form.get_field_rows(preset_options),
        "main_fields": form.get_field_rows(MAIN_OPTIONS[name]),
        "advanced_fields": form.get_field_rows(
            name for name in form.options if name not in main_names
        ),
    }
    return render(request, "launch.html", context)


def _save_draft(request: HttpRequest, form: LaunchForm) -> HttpResponse:
    """Store the edited values of `form` in the session, and redirect to the choice of modes."""
    names = set(form.changed_data) - {*form.files, "ignore_rejected"}
    query = request.GET.copy()
    query["draft"] = key = generate_key()
    drafts = request.session.get("drafts", {})
    drafts[key] = {**form.initial, **{name: form[name].value() for name in names}}
    request.session["drafts"] = dict(list(drafts.items())[-_MAX_DRAFTS:])
    if file_names := ", ".join(map(str, form.files.values())):
        messages.warning(request, f"After choosing a mode, choose again: {file_names}")
    return redirect(reverse("choose-mode", query=query))


def _get_initial_values(
    request: HttpRequest, mode: Mode, base_crawl: Crawl | None
) -> dict[str, Any]:
    values: dict[str, Any] = {"max_pages": _TOPICAL_MAX_PAGES} if mode.name == "topical" else {}
    if base_crawl:
        raw_options = base_crawl.options | {"title": base_crawl.title}
        if raw_options.get("method_version", 1) < METHOD_VERSION:
            raw_options = {
                name: value for name, value in raw_options.items() if name not in _VERSIONED_OPTIONS
            }
        examples = raw_options.pop("examples", {})
        raw_options["examples"] = [] if examples.get("texts") else examples.get("urls", [])
        # Other options do not transfer between modes: an audit's depth is 1,000.
        values |= {
            option: setting
            for option, setting in raw_options.items()
            if base_crawl.mode == mode.name or option in _COMMON_OPTIONS
        }
        if filter_owned(Crawl, request).filter(pk=base_crawl.pk).exists():
            values |= base_crawl.pace
    if key := request.GET.get("seeds"):
        seeds = get_object_or_404(filter_owned(SeedList, request), key=key)
        values["seeds"] = seeds.urls
    return values


def _read_inherited_header(base_crawl: Crawl) -> CrawlHeader | None:
    """Return the header of `base_crawl` with only its `_INHERITED_OPTIONS`, or None if none."""
    if not (header := read_header(base_crawl.directory)):
        return None
    options = msgspec.convert(header.options, ALL_MODES[base_crawl.mode].options)
    inherited_options = {
        name: header.options[name] for name in _INHERITED_OPTIONS if getattr(options, name, None)
    }
    if not inherited_options.get("examples", {}).get("texts"):
        inherited_options.pop("examples", None)
    reduced_header = msgspec.structs.replace(
        header,
        options=inherited_options | {"seeds": []},
        archives=(),
        shipped_exclusions=(),
        shipped_rules=None,
    )
    return reduced_header if inherited_options else None


def _launch_from_form(
    form: LaunchForm,
    mode: Mode,
    user: User | None,
    raw_options: dict[str, Any],
    base_header: CrawlHeader | None,
) -> ExtractedSeeds:
    max_pages = raw_options.setdefault("max_pages", form.fields["max_pages"].initial)
    if mode is SAMPLE and max_pages:
        waves = raw_options.get("waves", _SAMPLE_DEFAULTS.waves)
        size = raw_options.get("wave_size", _SAMPLE_DEFAULTS.wave_size)
        if waves * size > max_pages:
            raise UserError(
                f"{waves:,} waves of {size:,} sites need more than {max_pages:,} pages, "
                "and a truncated walk gives a skewed sample. Lower “Waves” or “Wave size”.",
                option="wave_size",
            )
    if raw_options.get("render"):
        with attribute_errors("render"):
            find_chromium()
    title = form.cleaned_data["title"] or f"{mode.label} crawl of {format_today()}"
    is_shared = form.cleaned_data.get("is_shared", False)
    crawl = create_crawl(user, title, mode.name, is_shared=is_shared)
    inherited_header = base_header if form.cleaned_data.get("keep") else None
    return launch_crawl(crawl, mode, raw_options, inherited_header)
