from dataclasses import dataclass, field
from decimal import Decimal
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe, not_extracted
from scrapy_structor.values.variant import Variant


@dataclass
class Product:
    """Anything that a shop sells."""

    schema_types: ClassVar = ("Product", "ProductGroup")
    page_cues: ClassVar = (
        "add to cart|add to bag|add to basket|buy now|quantity|qty|description|sku"
        "|specifications|in den warenkorb|menge|beschreibung|technische daten|comprar"
        "|añadir al carrito|cantidad|descripción|adicionar ao carrinho|quantidade"
        "|descrição|ajouter au panier|quantité|aggiungi al carrello|in winkelwagen"
        "|do koszyka|do košíku|kosárba|sepete ekle|tilføj til kurv|в корзину|описание"
        "|характеристики|加入购物车|カートに入れる|장바구니"
    )

    url: str | None = None
    name: str | None = common_fields.declare_heading(
        "the name of the product",
        "product name|product title|produktname|bezeichnung",
        "Stainless Steel Kettle 1.7 L|Men's Trail Running Shoes"
        "|USB-C Charger 65W Black",
    )
    price: Decimal | None = common_fields.declare_price()
    currency: str | None = not_extracted()
    regular_price: Decimal | None = describe(
        "the higher price before the discount",
        captions=common_fields.OLD_PRICE,
        unlike=f"sale|now|current|special|final|por|{common_fields.NOT_A_PRICE}",
        markup="listPrice|product:original_price:amount",
        examples="$24.99|1.499,00 €|£10.00",
        patterns=common_fields.MONEY,
        optional=True,
    )
    brand: str | None = common_fields.declare_brand()
    sku: str | None = describe(
        "the shop's own code or article number for the product",
        captions="item|item number|item no|product code|product id|productid|code"
        "|article|ref|reference|artikelnummer|artikelnr|artikel nr|art nr|artnr"
        "|bestellnummer|bestell nr|produktnummer|código|codigo|cód|cod|referência"
        "|referencia|référence|codice|kód|kod|šifra|varenummer|артикул|код|货号"
        "|商品编号|商品コード|artikelnr|artikkelnummer|cikkszám|tuotenumero|stok kodu"
        "|indeks",
        unlike="ean|gtin|upc|isbn|mpn|mfr|manufacturer|hersteller|herstellernummer"
        "|herst|herstellernr|model|modelo|part|fabricante|výrobce|producenta|barcode"
        "|barras|postal|zip|coupon",
        markup="sku|offers.sku|productID|product:retailer_item_id",
        examples="1048576|AB-20417|X9K2LM04",
        patterns=[r"^(?=\D{0,20}\d)[A-Za-z0-9][\w./-]{2,24}$", r"^\d{4,11}$"],
        never=r"\b[^\W\d_A-Z]{3,}\.? |[^\W\d_A-Z]{3}\.? \d|[:：] |\||.{50}",
    )
    gtin: str | None = describe(
        "the barcode number of the product: its GTIN, EAN or UPC",
        kind="gtin",
        captions="ean|upc|barcode|isbn|código de barras|штрихкод|jan",
        unlike="sku|phone|tel|item",
        markup="gtin13|gtin|gtin12|gtin14|gtin8|product:ean|product:upc",
        examples="4006381333931|036000291452",
        patterns=[r"^\d{12,14}$"],
        optional=True,
    )
    availability: str | None = describe(
        "whether the product is in stock",
        kind="availability",
        captions="stock|status|inventory|delivery|verfügbarkeit|lieferzeit|lieferstatus"
        "|lager|bestand|disponibilidade|estoque|disponibilidad|disponibilité|voorraad"
        "|dostupnost|dostępność|наличие|库存|在庫",
        unlike="notify|alert|filter|store|filiale|avise",
        markup="offers.availability|availability|product:availability|og:availability"
        "|available|inStock",
        examples="In stock|Sold out|Pre-order",
        patterns=[r"(?i)stock|lager|sklad|estoque", r"schema\.org"],
        # About fetching it from a store.
        never=r"(?i)^(?:pick ?up|click (?:&|and) collect|in[- ]store|filiale)\b"
        r"|zip code",
    )
    image_url: str | None = describe(
        "the address of the main picture of the product",
        kind="image",
        captions="image|photo|picture|gallery|main|zoom|large",
        unlike="logo|icon|thumb|thumbnail|banner|badge|sprite|avatar",
        markup="image|image.url|og:image|twitter:image",
        examples="https://shop.example/images/kettle-large.jpg",
        patterns=[r"(?i)\.(?:jpe?g|png|webp|avif)\b"],
    )
    description: str | None = describe(
        "the text that describes the product",
        kind="long_text",
        captions="product description|desc|about this item|overview",
        unlike="reviews|shipping|returns|related|comments",
        markup="description|og:description",
    )
    breadcrumbs: list[str] = describe(
        "the categories in the navigation path to the product",
        is_list=True,
        captions="breadcrumb|crumb|crumbs|trail|path|home|you are here",
        unlike="menu|footer|tags|sidebar",
        markup="itemListElement|itemListElement.item",
        examples="Electronics|Home & Garden|Shoes|Accessories|Women|Toys",
        optional=True,
    )
    rating: Decimal | None = describe(
        "the average rating that customers gave the product",
        kind="number",
        captions="stars|rated|average|score|out of",
        unlike="count|votes|best|worst|version|weight",
        markup="aggregateRating.ratingValue|ratingValue|rating",
        examples="4.5|3.9|5",
        patterns=[r"^[0-5](?:[.,]\d\d?)?$", r"(?:/|out of|von|de|sur|su) ?5\b"],
        optional=True,
    )
    review_count: int | None = describe(
        "the number of customer reviews of the product",
        captions="reviews|review|ratings|votes|based on",
        unlike="stars|questions|sold|stock|helpful|out of",
        markup="aggregateRating.reviewCount|aggregateRating.ratingCount|reviewCount",
        examples="12|348|1,024",
        patterns=[r"^\(?\d[\d,.]*\)?$", r"^\(?\d[\d,.]* [^\W\d]{4,}"],
        optional=True,
    )
    variants: list[Variant] = field(default_factory=list)
