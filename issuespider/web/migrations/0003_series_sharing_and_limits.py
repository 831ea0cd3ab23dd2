from django.db import migrations, models

# A series' runs inherited is_shared from its original crawl, the only one older than the series.
# They stay shared only if that crawl still is.
UNSHARE_INHERITED_RUNS = """
UPDATE web_crawl SET is_shared = FALSE
WHERE series_id IS NOT NULL AND series_id NOT IN (
    SELECT series.id
    FROM web_series AS series JOIN web_crawl AS original ON original.series_id = series.id
    WHERE original.created <= series.created AND original.is_shared
)
"""
MARK_APPROVED_USERS = "UPDATE web_user SET was_approved = is_active OR last_login IS NOT NULL"


class Migration(migrations.Migration):
    dependencies = [
        ("web", "0002_retry_and_completeness"),
    ]

    operations = [
        migrations.AddField(
            model_name="crawl",
            name="limit_notice",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="crawl",
            name="requested_options",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="series",
            name="is_run_requested",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="series",
            name="is_shared",
            field=models.BooleanField(
                default=False, verbose_name="share its new crawls with everyone here"
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="was_approved",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.RunSQL(UNSHARE_INHERITED_RUNS, migrations.RunSQL.noop),
        migrations.RunSQL(MARK_APPROVED_USERS, migrations.RunSQL.noop),
    ]
