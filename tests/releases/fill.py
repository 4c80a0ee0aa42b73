"""Fill a new data folder through the services of the release on the path. `make` runs this."""

import json
import runpy
import sys
from pathlib import Path

import django

from phytoscore.running.installation import Installation

data, expected = map(Path, sys.argv[1:])
with Installation(data).opened():
    django.setup()
    # By its path, since the package `tests` is that of the release.
    content = runpy.run_path(str(Path(__file__).with_name("content.py")))
    expected.write_text(json.dumps(content["filled"](), indent=1))
