"""The app's database models. A crawl's pages and results are in its own directory."""

import secrets
from html import escape
from pathlib import Path
from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import mark_safe

from analysis.modes.registry import ALL_MODES, MODES
from issuespider.storage.page_store import STORE_NAME
from issuespider.web.configuration import get_site_config


def generate_key() -> str:
    """Return a random identifier of 16 hexadecimal digits."""
    return secrets.token_hex(8)


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> User:
        return self.get(email=(username or "").lower())


class User(AbstractBaseUser):
    USERNAME_FIELD = EMAIL_FIELD = "email"

    name = models.CharField(max_length=100)
    email = models.EmailField("e-mail", unique=True)
    purpose = models.CharField("What will you study?", max_length=500, blank=True)
    joined = models.DateTimeField(default=timezone.now)
    is_active = models.BooleanField("approved", default=False)
    was_approved = models.BooleanField(default=False, editable=False)  # stays true on closing
    is_admin = models.BooleanField("administrator", default=False)
    max_active = models.PositiveIntegerField("crawls at once", default=3)
    max_kept = models.PositiveIntegerField("crawls kept", default=200)
    max_pages = models.PositiveIntegerField("pages in a crawl", default=60_000)

    objects: ClassVar[UserManager] = UserManager()

    def save(self, **options: Any) -> None:
        self.was_approved |= self.is_active
        super().save(**options)

    @property
    def is_pending(self) -> bool:
        """Whether this is a request that no administrator has answered."""
        return not (self.is_active or self.was_approved)

    def clean(self) -> None:
        self.email = self.email.lower()


class Owned(models.Model):
    key = models.CharField(max_length=16, unique=True, default=generate_key, editable=False)
    owner = models.ForeignKey(User, models.PROTECT, null=True, editable=False)
    title = models.CharField("name", max_length=300)
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True

    def get_absolute_url(self) -> str:
        return reverse(self._meta.model_name or "", args=[self.key])


class SeedList(Owned):
    urls = models.JSONField(default=list)
    size = models.PositiveIntegerField(default=0)
    checks = models.JSONField(default=dict)  # by URL: the outcome and its detail
    is_checking = models.BooleanField(default=False)
    problem = models.TextField(blank=True)


class Series(Owned):
    """A crawl that is repeated on a schedule."""

    class Source(models.TextChoices):
        SEEDS = "seeds", "The original seeds"
        NETWORK = "network", "The latest network"

    class Interval(models.IntegerChoices):
        DAY = 1, "Every day"
        THREE_DAYS = 3, "Every three days"
        WEEK = 7, "Every week"
        FORTNIGHT = 14, "Every two weeks"
        MONTH = 30, "Every 30 days"
        QUARTER = 91, "Every 13 weeks"

    days = models.PositiveIntegerField("how often", choices=Interval, default=Interval.WEEK)
    source = models.CharField("start from", max_length=10, choices=Source, default=Source.SEEDS)
    seeds = models.JSONField(default=list, editable=False)
    due = models.DateTimeField()
    is_paused = models.BooleanField("paused", default=False)
    is_run_requested = models.BooleanField(default=False, editable=False)  # by "Run now"
    is_shared = models.BooleanField("share its new crawls with everyone here", default=False)
    problem = models.TextField(blank=True, editable=False)

    @property
    def shares_crawls(self) -> bool:
        """Whether other users can see any of its crawls, or will see the next."""
        return self.is_shared or self.crawls.filter(is_shared=True).exists()

    @transaction.atomic
    def make_private(self) -> None:
        """Stop sharing its existing and future crawls."""
        Series.objects.filter(pk=self.pk).update(is_shared=False)
        self.crawls.update(is_shared=False)


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    STOPPING = "stopping"
    STOPPED = "stopped"
    FAILED = "failed"
    FINISHED = "finished"


ACTIVE_STATES = State.QUEUED, State.RUNNING, State.STOPPING


class Crawl(Owned):
    place = models.CharField(max_length=1000, unique=True)  # relative to the crawls directory
    folded_title = models.TextField(editable=False)  # SQLite folds only ASCII case
    mode = models.CharField(max_length=20)
    legend = models.TextField("legend text", max_length=5000, blank=True)
    is_shared = models.BooleanField("shared with everyone here", default=False)
    is_edited = models.BooleanField(default=False)  # the title here overrides the store's
    series = models.ForeignKey(Series, models.SET_NULL, null=True, related_name="crawls")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    problem = models.TextField(blank=True)
    is_launched_here = models.BooleanField(default=False)  # run by the task queue
    ticket = models.CharField(max_length=16, blank=True)  # a task with another ticket is stale
    pace = models.JSONField(default=dict)  # rate-limit options, which the store lacks
    analysis = models.JSONField(default=list)  # the arguments of `issuespider analyse`, if any
    retry_arguments = models.JSONField(default=list)  # of `issuespider retry`, until it finishes
    requested_options = models.JSONField(default=dict)  # before its owner's page limit lowered them
    limit_notice = models.TextField(blank=True)  # tells the owner what that limit changed

    # Copied from the store by the indexer.
    store_id = models.CharField(max_length=32, blank=True, db_index=True)
    stamp = models.CharField(max_length=50, blank=True)  # the store's mtime and size
    settings = models.TextField(blank=True)
    options = models.JSONField(default=dict)
    finished = models.DateTimeField(null=True)
    pages = models.PositiveIntegerField(default=0)
    core = models.PositiveIntegerField(default=0)
    ties = models.PositiveIntegerField(default=0)
    missing_pages = models.PositiveIntegerField(default=0)
    top = models.JSONField(default=list)
    sketch = models.JSONField(default=dict)
    completeness = models.JSONField(default=dict)  # a CompletenessText
    is_replay = models.BooleanField(default=False)
    capture_period = models.CharField(max_length=50, blank=True)  # of a replay, as displayed

    class Meta:
        indexes = (
            models.Index(fields=["-created", "owner", "is_shared", "state"]),
            models.Index(fields=["state"]),
        )

    def save(self, **kwargs: Any) -> None:
        self.folded_title = self.title.casefold()
        if "title" in (kwargs.get("update_fields") or ()):
            kwargs["update_fields"] = [*kwargs["update_fields"], "folded_title"]
        super().save(**kwargs)

    @property
    def directory(self) -> Path:
        return get_site_config().crawls_directory / self.place

    @property
    def work_directory(self) -> Path:
        """The directory of the crawl's log, analysis inputs and cached outputs."""
        return get_site_config().app_directory / "crawls" / self.key

    @property
    def label(self) -> str:
        return ALL_MODES[self.mode].label

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def thumbnail_circles(self) -> str:
        """The thumbnail's nodes as SVG. A template loop is too slow for a page of cards."""
        dots = ((int(x), int(y), int(r), escape(fill)) for x, y, r, fill in self.sketch["dots"])
        circles = (f'<circle cx="{x}" cy="{y}" r="{r}" fill="{fill}"/>' for x, y, r, fill in dots)
        return mark_safe("".join(circles))

    @property
    def can_resume(self) -> bool:
        is_idle = self.state in (State.STOPPED, State.FAILED)
        is_pending_analysis = self.analysis and not self.finished
        return is_idle and bool(is_pending_analysis or (self.directory / STORE_NAME).exists())

    @property
    def can_write_report(self) -> bool:
        """Whether its store can give a provisional report."""
        is_started = self.state not in (State.QUEUED, State.FINISHED)
        return is_started and not self.is_analysis_only and (self.directory / STORE_NAME).exists()

    @property
    def can_retry(self) -> bool:
        return self.state == State.FINISHED and not self.is_replay

    @property
    def is_analysis_only(self) -> bool:
        return bool(self.analysis) and "--fetch" not in self.analysis

    @property
    def is_network(self) -> bool:
        return self.state == State.FINISHED and self.mode in MODES


class Actor(models.Model):
    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="actors", db_index=False)
    rank = models.PositiveIntegerField()
    site = models.CharField(max_length=300)
    name = models.CharField(max_length=300, blank=True)
    folded_name = models.TextField(blank=True)
    url = models.TextField()
    inlinks_by_site = models.PositiveIntegerField()

    class Meta:
        indexes = (
            models.Index(fields=["crawl", "rank", "site", "folded_name"]),
            models.Index(fields=["site", "crawl"]),
        )


class News(models.Model):
    text = models.TextField("news", max_length=2000)
    created = models.DateTimeField(default=timezone.now, editable=False)
