"""Host and origin checks: any web site can send requests to a loopback port."""

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def create_origin_middleware(port: int) -> Middleware:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    @web.middleware
    async def check_origin(
        request: web.Request, handler: Handler
    ) -> web.StreamResponse:
        if (host := request.headers.get("Host")) not in hosts:  # DNS rebinding
            raise web.HTTPForbidden(text=f"Open http://{LOOPBACK}:{port}/ instead.")
        expected = f"http://{host}"
        # Browsers send Origin with every POST, but not with every GET.
        origin = request.headers.get("Origin", request.method == "GET" and expected)
        fetch_site = request.headers.get("Sec-Fetch-Site", "none")
        is_cross_site = fetch_site not in ("same-origin", "none")
        if origin != expected or (is_cross_site and request.path != "/"):
            raise web.HTTPForbidden(
                text=f"Only the page at {expected} may request this."
            )
        return await handler(request)

    return check_origin


async def add_security_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
