"""``python -m demo_shop``: serve the shop until Ctrl-C."""

import argparse
import contextlib
import time

from demo_shop import DEFAULT_PORT, render_site, serve
from demo_shop.books import DEFAULT_BOOK_COUNT


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m demo_shop", description="Serve the demo bookshop on loopback."
    )
    parser.add_argument(
        "--books", type=int, default=DEFAULT_BOOK_COUNT, help="book count"
    )
    parser.add_argument(
        "--port", type=int, default=DEFAULT_PORT, help="0: any free port"
    )
    args = parser.parse_args()
    with contextlib.ExitStack() as stack:
        try:
            url = stack.enter_context(serve(render_site(args.books), port=args.port))
        except (OSError, OverflowError) as error:
            parser.error(f"cannot listen on --port {args.port}: {error}")
        print(f"Serving the demo shop at {url} (Ctrl-C to stop)", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)


if __name__ == "__main__":
    main()
