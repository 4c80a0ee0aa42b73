"""The Celery app. Its broker is the database, unless PHYTOSCORE_BROKER_URL names another."""

import os
from collections.abc import Collection
from importlib import import_module

from celery import Celery
from django.conf import settings
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from trials.queues import HEAVY

app = Celery("phytoscore", include=["imaging.tasks", "models_ml.tasks"])
app.set_default()


def queues() -> dict[str, str]:
    """Each kind of job, with the queue that its task names."""
    for module in app.conf.include:
        import_module(module)
    return {kind: getattr(task, "waits_in", HEAVY) for kind, task in app.tasks.items()}


def kinds_in(chosen: Collection[str]) -> list[str]:
    return [kind for kind, queue in queues().items() if queue in chosen]


app.conf.update(
    broker_url=settings.BROKER_URL or "pgmq://database",
    broker_connection_max_retries=None,
    task_ignore_result=True,
    task_routes=[lambda kind, *_, **__: {"queue": queues()[kind]}],
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)
if settings.BROKER_URL.startswith("redis"):
    # Otherwise a Redis that has stopped answering would hold a request for ever.
    app.conf.broker_transport_options = {"socket_connect_timeout": 3, "socket_timeout": 5}
if not settings.BROKER_URL:
    # pgmq misreads a socket's address in a URL, and drops TLS options, which libpq then takes
    # from the environment.
    parts = {key: str(value) for key, value in conninfo_to_dict(settings.DATABASE_URL).items()}
    os.environ.update({f"PG{key.upper()}": parts[key] for key in parts if key.startswith("ssl")})
    app.conf.broker_transport_options = {
        "conn_string": make_conninfo(**parts),
        "init_extension": False,
        "use_notify": True,
        "wait_time_seconds": 0,
        "pool_size": 1,
        "pool_timeout": 5,
    }
