"""The addresses of datasets and models. They are of no one trial, so test_studio.py knocks."""

from frontend import studio_urls

OF_NO_TRIAL = {url.name for url in studio_urls.PAGES}
OF_NO_TRIAL |= {f"api:{name}" for *_, name in studio_urls.ENDPOINTS}
