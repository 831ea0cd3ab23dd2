from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("web", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="crawl",
            name="capture_period",
            field=models.CharField(blank=True, max_length=50),
        ),
        migrations.AddField(
            model_name="crawl",
            name="completeness",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="crawl",
            name="is_replay",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="crawl",
            name="retry_arguments",
            field=models.JSONField(default=list),
        ),
        # An empty stamp makes the indexer read the store again, which fills the new columns.
        migrations.RunSQL(
            "UPDATE web_crawl SET stamp = '' WHERE state = 'finished'", migrations.RunSQL.noop
        ),
    ]
