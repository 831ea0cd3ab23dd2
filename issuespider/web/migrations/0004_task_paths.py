from django.db import migrations

# A task row stores the import path of its function.
REPLACE_MODULE = (
    "UPDATE django_tasks_database_dbtaskresult SET task_path = replace(task_path, %s, %s)"
)
OLD_MODULE, NEW_MODULE = "issuespider.web.running.", "issuespider.web.jobs.tasks."


class Migration(migrations.Migration):
    dependencies = [
        ("web", "0003_series_sharing_and_limits"),
        ("django_tasks_database", "0021_conditional_partial_index_ordering"),
    ]

    operations = [
        migrations.RunSQL(
            [(REPLACE_MODULE, [OLD_MODULE, NEW_MODULE])],
            [(REPLACE_MODULE, [NEW_MODULE, OLD_MODULE])],
        ),
    ]
