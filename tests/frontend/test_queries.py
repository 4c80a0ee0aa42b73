"""No address makes more queries because there is more data."""

from django.db import connection, reset_queries
from django.test.utils import CaptureQueriesContext

from tests.addresses import addresses
from tests.installations import Furnishing, Size

LITTLE = Size(treatments=3, blocks=2, assessments=3, photos=3, plants=8, pot_blocks=3, several=1)
MORE = Size(treatments=4, blocks=3, assessments=5, photos=4, plants=9, pot_blocks=4, several=2)


def queries(client, records):
    counts = {}
    for address in addresses(records):
        if address.method == "get":
            statuses = set()
            for record, url in address.urls.items():
                reset_queries()  # A full log would count as none.
                with CaptureQueriesContext(connection) as made:
                    statuses.add(client.get(url, follow=True).status_code)
                counts[address.label, record] = len(made)
            assert 200 in statuses, address.label
    return counts


def test_queries_do_not_grow_with_the_data(manager, people):
    little = queries(manager, Furnishing(people, LITTLE).furnish())
    more = queries(manager, Furnishing(people, MORE).furnish())
    assert {key: (little[key], count) for key, count in more.items() if count > little[key]} == {}
