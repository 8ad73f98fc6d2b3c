"""URLs of websites, images and links."""

import re
from urllib.parse import urljoin

from scrapy_structor.values.text import parse_text
from scrapy_structor.values.value_type import ParseContext, ValueType

_WEBSITE = re.compile(
    r"(?<![\w@./-])(?:https?://)?(?:[a-z0-9à-ž-]{1,63}\.){1,6}[a-z]{2,12}"
    r"(?!\w|[\w.+-]{0,64}@)(?:/[^\s)\]]*(?<![.,;]))?",
    re.IGNORECASE,
)
_WIDTH_PLACEHOLDER = re.compile(r"\{width\}|%7Bwidth%7D")
_IMAGE_WIDTH = "1024"


def find_urls(text: str) -> list[str]:
    return [text] if "/" in text or "." in text or text.startswith("?") else []


def parse_url(text: str, context: ParseContext) -> str | None:
    text = re.sub(r"^www\.", "http://www.", text)
    is_absolute = text.startswith(("http://", "https://"))
    try:
        url = urljoin(context.url if is_absolute else context.base_url, text)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://", "file://")) else None


def parse_image_url(text: str, context: ParseContext) -> str | None:
    """Lazy loaders leave the width in a URL template: "mug_{width}x.jpg"."""
    return parse_url(_WIDTH_PLACEHOLDER.sub(_IMAGE_WIDTH, text), context)


WEBSITE = ValueType("website", parse_text, _WEBSITE.findall)
IMAGE = ValueType("image", parse_image_url, find_urls)
LINK = ValueType("link", parse_url, find_urls)
