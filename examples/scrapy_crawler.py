"""A Scrapy duplicate filter that several crawlers share, so that each page is fetched once.

scrapy runspider scrapy_crawler.py -a url=https://example.org/ -s SEEN_FOLDER=seen -o pages.jsonl
"""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import scrapy
from bloomgate import ExactSet
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.http import Request, TextResponse


class SharedDupeFilter(BaseDupeFilter):
    def __init__(self, crawler: Crawler) -> None:
        self.fingerprinter = crawler.request_fingerprinter
        self.seen = ExactSet(crawler.settings.get("SEEN_FOLDER", "seen"))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "SharedDupeFilter":
        return cls(crawler)

    def request_seen(self, request: Request) -> bool:
        return self.seen.test_and_add(self.fingerprinter.fingerprint(request))

    def close(self, reason: str) -> None:
        self.seen.close()


class SiteSpider(scrapy.Spider):
    name = "site"
    custom_settings = {"DUPEFILTER_CLASS": SharedDupeFilter}  # noqa: RUF012

    def __init__(self, url: str, **options: Any) -> None:
        super().__init__(**options)
        self.url = url
        self.allowed_domains = [urlsplit(url).hostname]

    async def start(self) -> Any:
        yield Request(self.url)  # unlike `start_urls`, this goes through the filter

    def parse(self, response: TextResponse) -> Iterator[Any]:
        yield {"url": response.url}
        if isinstance(response, TextResponse):
            yield from response.follow_all(css="a")
