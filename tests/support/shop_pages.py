"""Generated pages: a modern shop, a few other verticals, and non-detail pages."""

import json
from dataclasses import dataclass
from decimal import Decimal
from zlib import crc32

BRANDS = ["Norvale", "Brixham", "Kestrel", "Oakhurst", "Lumora", "Tavola", "Fennick"]
PRODUCT_NAMES = [
    "Cast Iron Casserole 24 cm",
    "Glass Teapot with Infuser",
    "Walnut Chopping Board",
    "Stovetop Espresso Maker",
    "Digital Kitchen Scales",
    "Copper Saucepan 18 cm",
    "Ceramic Pepper Mill",
    "Carbon Steel Wok 30 cm",
    "Stoneware Mixing Bowl",
    "Cordless Hand Blender",
    "Enamel Roasting Tin",
]
FINISHES = ["Slate", "Cream", "Black", "Sage", "Navy"]


@dataclass(frozen=True)
class ShopProduct:
    number: int
    name: str
    brand: str
    price: Decimal
    sku: str
    gtin: str

    @property
    def path(self):
        return f"/p/{self.name.lower().replace(',', '').replace(' ', '-')}"

    @property
    def image(self):
        return f"/media/{crc32(self.name.encode()):x}.jpg"


def build_product(number, brand=None):
    digits = f"50604{3170000 + 137 * number}"
    check = -sum(int(d) * (1 + index % 2 * 2) for index, d in enumerate(digits)) % 10
    return ShopProduct(
        number,
        f"{PRODUCT_NAMES[number % 11]}, {FINISHES[number % 5]}",
        brand or BRANDS[number % 7],
        Decimal(f"{31 + number * 17 % 60}.{(95, 50, 99)[number % 3]}"),
        f"HK-{48210 + 13 * number}",
        f"{digits}{check}",
    )


def hash_name(part):
    return f"css-{crc32(part.encode()):x}"


def render_json_ld(data):
    data = {"@context": "https://schema.org"} | data
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def render_product_markup(product, availability="InStock", **properties):
    offer = {
        "@type": "Offer",
        "price": str(product.price),
        "priceCurrency": "GBP",
        "availability": f"https://schema.org/{availability}",
    }
    markup = {
        "@type": "Product",
        "name": product.name,
        "image": product.image,
        "sku": product.sku,
        "brand": {"@type": "Brand", "name": product.brand},
        "offers": offer,
    }
    return render_json_ld(markup | properties)


def render_next_data(**props):
    data = json.dumps({"props": {"pageProps": props}, "page": "/p/[slug]"})
    return f'<script id="__NEXT_DATA__" type="application/json">{data}</script>'


def render_layout(
    title, main, head="", site="Hearth & Kettle", language="en-GB", menu=None
):
    links = "".join(
        f'<li><a href="/c/{entry.lower()}">{entry}</a></li>'
        for entry in menu
        or ("Cookware", "Baking", "Tableware", "Electricals", "Offers")
    )
    return f"""<!DOCTYPE html><html lang="{language}"><head><meta charset="utf-8">
<title>{title} | {site}</title>{head}</head><body><div id="__next">
<header class="{hash_name("top")}"><a href="/">{site}</a><nav><ul>{links}</ul></nav>
<form action="/search"><input name="q" type="search"></form></header>
<main class="{hash_name("main")}">{main}</main>
<footer class="{hash_name("foot")}"><a href="/about">About us</a>
<a href="/help">Help</a> <a href="/terms">Terms</a><p>© 2024 {site}</p></footer>
</div></body></html>"""


def render_cards(products):
    return "".join(
        f'<li class="{hash_name("card")}"><a href="{entry.path}">'
        f'<img src="{entry.image}" alt="{entry.name}"><h3>{entry.name}</h3></a>'
        f'<span class="{hash_name("card price")}">£{entry.price}</span>'
        "<button>Add to basket</button></li>"
        for entry in products
    )


def render_price(amount):
    return f'<span class="{hash_name("price")}">£{amount}</span>'


def render_split_price(amount):
    whole, pence = str(amount).split(".")
    return (
        f'<span class="{hash_name("price")}"><span class="{hash_name("sign")}">£</span>'
        f'<span class="{hash_name("whole")}">{whole}</span>'
        f'<sup class="{hash_name("pence")}">{pence}</sup></span>'
    )


def get_attributes(product):
    return {"Brand": product.brand, "Product code": product.sku, "EAN": product.gtin}


def render_product_page(
    product,
    *,
    head="",
    price=None,
    stock="In stock",
    button="<button>Add to basket</button>",
    rows=None,
    above="",
    below="",
):
    """`above` and `below` go before and after the price. Class names are hashes."""
    rows = (get_attributes(product) if rows is None else rows) | {
        "Guarantee": "2 years"
    }
    table = "".join(f"<tr><th>{k}</th><td>{v}</td></tr>" for k, v in rows.items())
    stock = stock and f'<p class="{hash_name("stock")}">{stock}</p>'
    others = (build_product(product.number + step) for step in (3, 4, 6, 8))
    main = f"""<ol class="{hash_name("trail")}"><li><a href="/">Home</a></li>
<li><a href="/c/cookware">Cookware</a></li></ol>
<div class="{hash_name("gallery")}">\
<img src="{product.image}" alt="{product.name}" width="800">
</div>
<div class="{hash_name("buy")}">\
<h1 class="{hash_name("name")}">{product.name}</h1>{above}
<div class="{hash_name("prices")}">\
{price or render_price(product.price)}</div>{below}{stock}
<form><label>Quantity <input type="number" value="1"></label>{button}</form></div>
<section class="{hash_name("about")}"><h2>Description</h2><p>Made for daily use, our
{product.name.lower()} is easy to clean and comes boxed, which makes it a fine gift.</p>
<h2>Specifications</h2><table class="{hash_name("table")}">{table}</table></section>
<section class="{hash_name("carousel")}"><h2>You may also like</h2>
<ul>{render_cards(others)}</ul></section>"""
    return render_layout(product.name, main, head)


def render_outlet_page(product):
    """The same shop's older template."""
    return f"""<html lang="en-GB"><head>\
<title>{product.name} - Outlet</title></head><body>
<div id="masthead"><a href="/">Hearth &amp; Kettle Outlet</a> <a href="/cart">Cart</a>
</div><div id="content"><div class="product-view">
<div class="product-photo"><img src="{product.image}" alt="{product.name}"></div>
<div class="product-shop"><h1>{product.name}</h1><dl class="attributes">
<dt>SKU</dt><dd>{product.sku}</dd><dt>Manufacturer</dt><dd>{product.brand}</dd></dl>
<p class="price-box">Price: <b>£{product.price}</b></p>
<p class="availability">Availability: <em>In stock</em></p>
<button class="btn-cart">Add to cart</button></div>
<div class="description"><h2>Description</h2><p>An end-of-line piece in perfect
condition, with the maker's full guarantee.</p></div></div></div></body></html>"""


def render_german_page(price):
    main = f"""<img src="/bilder/mahlwerk-pro.jpg" alt="Siebträgermaschine Classica">
<div class="{hash_name("buy")}"><h1>Siebträgermaschine Classica</h1>
<div class="{hash_name("price")}">{price}</div>
<small>inkl. 19 % MwSt., zzgl. 4,90 € Versand</small><p>Auf Lager</p>
<button>In den Warenkorb</button><p>Artikelnummer: 704418</p>
<p>Hersteller: Tavola</p></div><h2>Beschreibung</h2>
<p>Ein Zweikreiser aus poliertem Edelstahl für Espresso wie in der Bar.</p>"""
    menu = ("Kaffee", "Maschinen", "Zubehör", "Angebote")
    return render_layout(
        "Siebträgermaschine Classica", main, "", "Bohnenwerk", "de", menu
    )


def render_listing_page(heading="Cookware", first=0, head=""):
    main = f"""<h1>{heading}</h1><aside><h2>Filter by</h2>
<label><input type="checkbox"> In stock</label></aside><p>Showing 1–12 of 86</p>
<label>Sort by <select><option>Relevance</option><option>Price</option></select></label>
<ul class="{hash_name("grid")}">\
{render_cards(map(build_product, range(first, first + 12)))}</ul>
<nav><a href="?page=2">2</a> <a href="?page=3">3</a> <a href="?page=2">Next</a></nav>"""
    return render_layout(heading, main, head)


def render_home_page():
    main = f"""<section><img src="/media/autumn.jpg" alt="">
<h1>Everything for the home cook</h1><a href="/c/offers">Shop the autumn sale</a>
</section><h2>Best sellers</h2><ul>{render_cards(map(build_product, range(4)))}</ul>
<h2>New in</h2><ul>{render_cards(map(build_product, range(4, 8)))}</ul>
<h2>Join our newsletter</h2><p>Get £10.00 off your first order.</p>"""
    return render_layout("Cookware, bakeware and more", main)


def render_soft_404():
    main = f"""<h1>Sorry, we can't find that page</h1>
<p>It may have moved, or the link may be wrong.</p><a href="/">Back to the shop</a>
<h2>Popular right now</h2><ul>{render_cards(map(build_product, range(3)))}</ul>"""
    return render_layout("Page not found", main)


COOKIE_WALL = """<html lang="en"><head><title>Before you continue</title></head><body>
<div role="dialog"><h1>We value your privacy</h1><p>We and our 214 partners use cookies
to personalise content, measure advertising and analyse our traffic. You can change your
choice at any time.</p><button>Accept all</button><button>Reject all</button>
<a href="/privacy">Manage preferences</a></div></body></html>"""

ROBOT_CHECK = """<html lang="en"><head><title>Just a moment...</title></head><body>
<h1>Checking your browser</h1><p>This takes a few seconds.</p>
<script src="/challenge.js"></script></body></html>"""


def render_app_shell(script='<script src="/static/app.3f9c1b.js"></script>'):
    return f"""<!DOCTYPE html><html lang="en-GB"><head><title>Hearth & Kettle</title>
</head><body><noscript>You need to enable JavaScript to run this app.</noscript>
<div id="root"></div>{script}</body></html>"""


INGREDIENTS = [
    "2 tbsp olive oil",
    "1 onion, finely chopped",
    "3 garlic cloves, crushed",
    "250 g red lentils",
    "400 g tin of chopped tomatoes",
    "1 litre vegetable stock",
    "Salt and pepper",
]
TOPPING = ["4 tbsp plain yoghurt", "1 lemon, juiced"]


def render_list(entries):
    items = "".join(
        f'<li class="{hash_name("entry")}">{entry}</li>' for entry in entries
    )
    return f'<ul class="{hash_name("list")}">{items}</ul>'


def render_recipe_markup(ingredients=INGREDIENTS):
    return render_json_ld(
        {
            "@type": "Recipe",
            "name": "Red Lentil Soup",
            "author": {"@type": "Person", "name": "Marta Ellingham"},
            "totalTime": "PT45M",
            "recipeYield": "4",
            "recipeIngredient": ingredients,
        }
    )


def render_recipe_page(ingredients=None, head=""):
    main = f"""<article><h1>Red Lentil Soup</h1><p>By Marta Ellingham</p>
<img src="/media/lentil-soup.jpg" alt="Red Lentil Soup">
<p>A warming soup from the store cupboard that freezes well.</p>
<div><span>Prep time: 10 mins</span> <span>Cook time: 35 mins</span>
<span>Total time: 45 mins</span> <span>Serves 4</span></div>
<section><h2>Ingredients</h2>{ingredients or render_list(INGREDIENTS)}</section>
<section><h2>Method</h2><ol><li>Soften the onion and garlic in the oil.</li>
<li>Add the lentils, tomatoes and stock, and simmer for 30 minutes.</li>
<li>Blend until smooth, season, and serve hot.</li></ol></section></article>"""
    menu = ("Recipes", "Dinners", "Baking", "Seasonal")
    return render_layout("Red Lentil Soup", main, head, "The Weeknight Pot", menu=menu)


def render_book_detail_page(
    title="The Tidal Atlas",
    authors=("Imogen Tarrant",),
    publisher="Greywater Press",
    published="14 March 2021",
    language="en-GB",
):
    links = ", ".join(
        f'<a href="/author/{len(entry)}">{entry}</a>' for entry in authors
    )
    main = f"""<img src="/covers/{len(title)}.jpg" alt="{title}"><h1>{title}</h1>
<p class="{hash_name("byline")}">by {links}</p><p>Paperback</p>{render_price("12.99")}
<button>Add to basket</button><h2>Synopsis</h2><p>{title} follows one family through a
century of floods, feuds and slow repair.</p><h2>Book details</h2>
<ul class="{hash_name("details")}"><li>Publisher: {publisher}</li>
<li>Publication date: {published}</li><li>ISBN: 9781739204181</li>
<li>Pages: 312</li></ul>"""
    menu = ("Fiction", "History", "Children", "Bestsellers")
    return render_layout(title, main, "", "Marginalia Books", language, menu)


def render_job_page(posted="Posted 3 days ago", head=""):
    main = f"""<h1>Senior Data Engineer</h1><ul class="{hash_name("facts")}">
<li>Company: Halden Logistics</li><li>Location: Leeds, West Yorkshire</li>
<li>Salary: £65,000 a year</li><li>Full-time</li><li>{posted}</li></ul>
<a href="/apply">Apply now</a><h2>Job description</h2>
<p>You will build the pipelines that route thousands of parcels each day.</p>
<h2>Requirements</h2><ul><li>Five years of experience with Python and SQL</li>
<li>A habit of testing your work</li></ul><h2>Benefits</h2><p>Pension and bonus.</p>"""
    menu = ("Jobs", "Employers", "Salaries", "Advice")
    return render_layout("Senior Data Engineer", main, head, "Northern Jobs", menu=menu)
