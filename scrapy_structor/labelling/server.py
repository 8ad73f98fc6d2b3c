"""The labelling page's HTTP routes."""

import os
import socket
from collections.abc import AsyncIterator, Callable
from html import escape
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from scrapy_structor.errors import SettingError, StructorError
from scrapy_structor.labelling.page_state import PageState, join_values
from scrapy_structor.labelling.rendering import PageRenderer, build_security_policy
from scrapy_structor.labelling.security import (
    LOOPBACK,
    add_security_headers,
    create_origin_middleware,
)
from scrapy_structor.labelling.serializers import serialize_field, serialize_overview
from scrapy_structor.labelling.session import LabellingSession
from scrapy_structor.labels.reader import parse_cell
from scrapy_structor.schema.field_spec import FieldSpec

_STATIC_DIRECTORY = Path(__file__).with_name("static")
_SESSION = web.AppKey("session", LabellingSession)
_routes = web.RouteTableDef()
_routes.static("/static", _STATIC_DIRECTORY)


def run_server(
    session: LabellingSession, port: int, on_start: Callable[[str], None]
) -> None:
    """Serve until Ctrl-C. Port 0 picks a free port. `on_start` receives the URL."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno or 0) if isinstance(error, OSError) else error
        raise SettingError(
            f"Cannot listen on port {port}: {cause}. Give --port another."
        ) from None
    port = listener.getsockname()[1]
    app = web.Application(
        middlewares=[create_origin_middleware(port), _convert_errors],
        client_max_size=16 * 2**20,  # accepting a page sends its long texts
    )
    app[_SESSION] = session
    app.add_routes(_routes)
    app.on_response_prepare.append(add_security_headers)
    app.cleanup_ctx.append(_run_session)
    url = f"http://{LOOPBACK}:{port}/"
    web.run_app(app, sock=listener, access_log=None, print=lambda _: on_start(url))


async def _run_session(app: web.Application) -> AsyncIterator[None]:
    app[_SESSION].prediction_job.start()
    yield
    await app[_SESSION].close()


@web.middleware
async def _convert_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except StructorError as error:
        raise web.HTTPUnprocessableEntity(text=str(error)) from None
    except (LookupError, TypeError, ValueError) as error:
        text = f"The request does not fit the page ({error!r}). Reload."
        raise web.HTTPBadRequest(text=text) from error


def _get_page(request: web.Request) -> PageState:
    session = request.app[_SESSION]
    return session.get_page_state(session.samples_by_id[request.match_info["page"]])


def _get_field(request: web.Request) -> FieldSpec:
    fields = {spec.name: spec for spec in request.app[_SESSION].schema.fields}
    return fields[request.match_info["field"]]


@_routes.get("/")
async def _get_index(_: web.Request) -> web.FileResponse:
    return web.FileResponse(_STATIC_DIRECTORY / "index.html")


@_routes.get("/view/{page}")
async def _render_page(request: web.Request) -> web.Response:
    session, with_styles = request.app[_SESSION], "styles" in request.query
    with_images = any(spec.kind.name == "image" for spec in session.schema.fields)
    try:
        inspector = session.editor.get_inspector(_get_page(request).sample.page)
        html = PageRenderer(inspector, with_styles, with_images).render()
    except ValueError as error:
        html = escape(f"This page cannot be shown: {error}")
    headers = {"Content-Security-Policy": build_security_policy(with_styles)}
    return web.Response(text=html, content_type="text/html", headers=headers)


@_routes.get("/api/overview")
async def _get_overview(request: web.Request) -> web.Response:
    return web.json_response(serialize_overview(request.app[_SESSION]))


@_routes.get("/api/pages/{page}")
async def _get_fields(request: web.Request) -> web.Response:
    page, editor = _get_page(request), request.app[_SESSION].editor
    fields = {s.name: serialize_field(page, s, editor) for s in page.schema.fields}
    return web.json_response(fields)


@_routes.post("/api/pages/{page}/accept")
async def _accept_page(request: web.Request) -> web.Response:
    """The body has the texts that the browser displays, by field name."""
    displayed = await request.json()
    errors = request.app[_SESSION].editor.accept_page(_get_page(request), displayed)
    return web.json_response({"errors": errors})


@_routes.post("/api/pages/{page}/non-detail")
async def _mark_non_detail(request: web.Request) -> web.Response:
    request.app[_SESSION].editor.mark_non_detail(_get_page(request))
    return web.json_response({})


@_routes.post("/api/pages/{page}/clear")
async def _clear_labels(request: web.Request) -> web.Response:
    request.app[_SESSION].editor.clear_labels(_get_page(request))
    return web.json_response({})


@_routes.post("/api/pages/{page}/fields/{field}")
async def _set_label(request: web.Request) -> web.Response:
    """The body has a `pick` on the page, or a `cell` in labels file syntax."""
    body, editor, alternatives = await request.json(), request.app[_SESSION].editor, []
    page, spec = _get_page(request), _get_field(request)
    if "pick" in body:
        alternatives = editor.apply_pick(page, spec, body["pick"])
    else:
        editor.set_label(page, spec, parse_cell(body["cell"], spec))
    return web.json_response({"alternatives": alternatives})


@_routes.get("/api/pages/{page}/overrides/{field}")
async def _propose_override(request: web.Request) -> web.Response:
    session, page = request.app[_SESSION], _get_page(request)
    tester = session.create_override_tester(page, _get_field(request))
    entry = tester.propose_selector(session.editor.get_inspector(page.sample.page))
    return web.json_response({"entry": entry})


@_routes.post("/api/pages/{page}/overrides/{field}/preview")
async def _preview_override(request: web.Request) -> web.Response:
    entry, session = (await request.json())["entry"], request.app[_SESSION]
    tester = session.create_override_tester(_get_page(request), _get_field(request))
    values = tester.preview_entry(tester.parse_entry(entry))
    texts = {p.sample.id: join_values(v.typed if v else ()) for p, v in values.items()}
    return web.json_response(list(texts.items()))


@_routes.post("/api/pages/{page}/overrides/{field}")
async def _save_override(request: web.Request) -> web.Response:
    entry = (await request.json())["entry"]
    request.app[_SESSION].save_override(_get_page(request), _get_field(request), entry)
    return web.json_response({})


@_routes.post("/api/undo")
async def _undo_change(request: web.Request) -> web.Response:
    return web.json_response({"page": request.app[_SESSION].editor.undo().id})


@_routes.post("/api/training/start")
async def _start_training(request: web.Request) -> web.Response:
    request.app[_SESSION].start_training()
    return web.json_response({})


@_routes.post("/api/training/stop")
async def _stop_training(request: web.Request) -> web.Response:
    await request.app[_SESSION].stop_training()
    return web.json_response({})
