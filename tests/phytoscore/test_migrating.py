from django.core.management import call_command
from django.db import connection

OURS = "'public'::regnamespace"
SCHEMA = (
    f"""SELECT relname, relpersistence, attname, attnum, format_type(atttypid, atttypmod),
        attnotnull, attidentity, attgenerated, attcollation, pg_get_expr(adbin, adrelid)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE relnamespace = {OURS}""",
    f"""SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = {OURS}""",
    "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
    "SELECT pg_get_triggerdef(oid), tgenabled FROM pg_trigger WHERE NOT tgisinternal",
    f"SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = {OURS}",
)


def schema():
    with connection.cursor() as cursor:
        return [set(cursor.execute(query).fetchall()) for query in SCHEMA]


def test_the_quick_way_gives_the_same_schema_as_djangos_own(db):
    """The tests' database was made the quick way."""
    quick = schema()
    with connection.cursor() as cursor:
        cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    assert all(quick)
    assert not any(schema())
    call_command("migrate", verbosity=0)
    assert schema() == quick
