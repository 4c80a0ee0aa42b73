"""Look for server errors in the API, on a filled installation that is thrown away afterwards.

`generated` runs Schemathesis with real ids. `edges` sends valid requests with one extreme value,
then stores the values that were accepted and reads every page and endpoint.
"""

import os
import shutil
import sys

import click
import django

from phytoscore.running.installation import Installation
from tests.servers import clean_environment, reachable_folder

PARTS = ("generated", "edges")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--only", default="", metavar="REGEX", help="Such as 'POST .*/scores'.")
@click.option("--examples", default=10, show_default=True, help="Random, for each operation.")
@click.option("--seed", default=1, show_default=True)
def main(parts, only, examples, seed):
    # No setting may lead to a real database, bucket, broker or mail server.
    for name in os.environ.keys() - clean_environment().keys():
        del os.environ[name]
    folder = reachable_folder()
    try:
        with Installation(folder / "data").opened():
            os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
            django.setup()
            from tests.fuzzing.requesting import Fuzzing

            fuzzing = Fuzzing(only, seed)
            if "edges" in (parts or PARTS):
                fuzzing.read_after(fuzzing.edges())
            if "generated" in (parts or PARTS):
                fuzzing.generated(examples)
            passed = fuzzing.report()
    finally:
        shutil.rmtree(folder)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
