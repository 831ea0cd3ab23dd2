import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import issuespider.web.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                ("name", models.CharField(max_length=100)),
                ("email", models.EmailField(max_length=254, unique=True, verbose_name="e-mail")),
                (
                    "purpose",
                    models.CharField(
                        blank=True, max_length=500, verbose_name="What will you study?"
                    ),
                ),
                ("joined", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_active", models.BooleanField(default=False, verbose_name="approved")),
                ("is_admin", models.BooleanField(default=False, verbose_name="administrator")),
                (
                    "max_active",
                    models.PositiveIntegerField(default=3, verbose_name="crawls at once"),
                ),
                ("max_kept", models.PositiveIntegerField(default=200, verbose_name="crawls kept")),
                (
                    "max_pages",
                    models.PositiveIntegerField(default=60000, verbose_name="pages in a crawl"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="News",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField(max_length=2000, verbose_name="news")),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SeedList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=issuespider.web.models.generate_key,
                        editable=False,
                        max_length=16,
                        unique=True,
                    ),
                ),
                ("title", models.CharField(max_length=300, verbose_name="name")),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("urls", models.JSONField(default=list)),
                ("size", models.PositiveIntegerField(default=0)),
                ("checks", models.JSONField(default=dict)),
                ("is_checking", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True)),
                (
                    "owner",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Series",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=issuespider.web.models.generate_key,
                        editable=False,
                        max_length=16,
                        unique=True,
                    ),
                ),
                ("title", models.CharField(max_length=300, verbose_name="name")),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "days",
                    models.PositiveIntegerField(
                        choices=[
                            (1, "Every day"),
                            (3, "Every three days"),
                            (7, "Every week"),
                            (14, "Every two weeks"),
                            (30, "Every 30 days"),
                            (91, "Every 13 weeks"),
                        ],
                        default=7,
                        verbose_name="how often",
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("seeds", "The original seeds"),
                            ("network", "The latest network"),
                        ],
                        default="seeds",
                        max_length=10,
                        verbose_name="start from",
                    ),
                ),
                ("seeds", models.JSONField(default=list, editable=False)),
                ("due", models.DateTimeField()),
                ("is_paused", models.BooleanField(default=False, verbose_name="paused")),
                ("problem", models.TextField(blank=True, editable=False)),
                (
                    "owner",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Crawl",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=issuespider.web.models.generate_key,
                        editable=False,
                        max_length=16,
                        unique=True,
                    ),
                ),
                ("title", models.CharField(max_length=300, verbose_name="name")),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("place", models.CharField(max_length=1000, unique=True)),
                ("folded_title", models.TextField(editable=False)),
                ("mode", models.CharField(max_length=20)),
                (
                    "legend",
                    models.TextField(blank=True, max_length=5000, verbose_name="legend text"),
                ),
                (
                    "is_shared",
                    models.BooleanField(default=False, verbose_name="shared with everyone here"),
                ),
                ("is_edited", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("stopping", "Stopping"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                            ("finished", "Finished"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("problem", models.TextField(blank=True)),
                ("is_launched_here", models.BooleanField(default=False)),
                ("ticket", models.CharField(blank=True, max_length=16)),
                ("pace", models.JSONField(default=dict)),
                ("analysis", models.JSONField(default=list)),
                ("store_id", models.CharField(blank=True, db_index=True, max_length=32)),
                ("stamp", models.CharField(blank=True, max_length=50)),
                ("settings", models.TextField(blank=True)),
                ("options", models.JSONField(default=dict)),
                ("finished", models.DateTimeField(null=True)),
                ("pages", models.PositiveIntegerField(default=0)),
                ("core", models.PositiveIntegerField(default=0)),
                ("ties", models.PositiveIntegerField(default=0)),
                ("missing_pages", models.PositiveIntegerField(default=0)),
                ("top", models.JSONField(default=list)),
                ("sketch", models.JSONField(default=dict)),
                (
                    "owner",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "series",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="crawls",
                        to="web.series",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Actor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rank", models.PositiveIntegerField()),
                ("site", models.CharField(max_length=300)),
                ("name", models.CharField(blank=True, max_length=300)),
                ("folded_name", models.TextField(blank=True)),
                ("url", models.TextField()),
                ("inlinks_by_site", models.PositiveIntegerField()),
                (
                    "crawl",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="actors",
                        to="web.crawl",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["crawl", "rank", "site", "folded_name"],
                        name="web_actor_crawl_i_e16f55_idx",
                    ),
                    models.Index(fields=["site", "crawl"], name="web_actor_site_b213fd_idx"),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="crawl",
            index=models.Index(
                fields=["-created", "owner", "is_shared", "state"],
                name="web_crawl_created_bb8074_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="crawl",
            index=models.Index(fields=["state"], name="web_crawl_state_fc1055_idx"),
        ),
    ]
