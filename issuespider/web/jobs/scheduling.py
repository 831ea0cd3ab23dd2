"""Launch the next crawl of each series that is due."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from analysis.errors import UserError
from analysis.modes.registry import ALL_MODES
from issuespider.web.configuration import get_site_config
from issuespider.web.forms.fields import strip_paths
from issuespider.web.jobs.indexing import read_header
from issuespider.web.jobs.submission import create_crawl, launch_crawl
from issuespider.web.models import ACTIVE_STATES, Series, State

_RETRY_DELAY = timedelta(hours=1)


def launch_due_series() -> None:
    """Launch a crawl for each series that is due or requested, and set its next due time."""
    now = timezone.now()
    is_scheduled = Q(is_paused=False, due__lte=now)
    due_series = Series.objects.filter(is_scheduled | Q(is_run_requested=True))
    for series in due_series.exclude(crawls__state__in=ACTIVE_STATES).exclude(
        owner__is_active=False
    ):
        interval, error_message = timedelta(days=series.days), ""
        # Runs that were due while the server was stopped are skipped.
        due_time = series.due + interval * ((now - series.due) // interval + 1)
        try:
            _launch_next_crawl(series)
        except UserError as error:
            error_message = strip_paths(str(error), get_site_config().crawls_directory)
            due_time = now + _RETRY_DELAY
        queryset = Series.objects.filter(pk=series.pk)
        queryset.filter(is_scheduled).update(due=due_time)
        queryset.update(problem=error_message, is_run_requested=False)


def _launch_next_crawl(series: Series) -> None:
    finished_crawls = series.crawls.filter(state=State.FINISHED).order_by("-created")
    from_network = series.source == Series.Source.NETWORK
    latest_crawl = (
        from_network and finished_crawls.filter(core__gt=1).first()
    ) or finished_crawls.first()
    header = latest_crawl and read_header(latest_crawl.directory)
    if not (latest_crawl and header):
        raise UserError("The series has no finished crawl to copy the settings from.")
    title = f"{series.title[:280]}, {timezone.now():%Y-%m-%d}"
    crawl = create_crawl(series.owner, title, latest_crawl.mode)
    crawl.series, crawl.legend, crawl.pace = series, latest_crawl.legend, latest_crawl.pace
    seeds = latest_crawl.directory if from_network and latest_crawl.core > 1 else series.seeds
    header.options |= latest_crawl.requested_options  # the page limit may have been raised again
    launch_crawl(crawl, ALL_MODES[latest_crawl.mode], {"seeds": seeds, "replay": ()}, header)
    # One statement, because the owner may have made the series private during the launch.
    series.crawls.filter(pk=crawl.pk, series__is_shared=True).update(is_shared=True)
