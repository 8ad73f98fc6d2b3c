"""Field declarations and word lists that several verticals share."""

from typing import Any

from scrapy_structor.schema.field_spec import describe
from scrapy_structor.values import ValueType

PERSON = r"^[^\W\d_][\w.'’-]*(?: [^\W\d_][\w.'’-]*){1,3}$"
PEOPLE = (
    "Jane Austen|Ernest Hemingway|J. R. R. Tolkien|Maria Rossi|David Miller|Sarah Jones"
    "|Carlos García|Hans Müller|Marie Dubois|Akira Tanaka|Kim Min-jun|Anna Kowalska"
    "|Michael O'Brien|Laura Smith|Ahmed Khan|Paulo Santos|Emily Chen|Peter Novak"
    "|Robert Wilson|Lisa Anderson|Иван Петров|王小明"
)
YEAR = r"\b(?:19|20)\d\d\b"
# Several entries, or another fact, where one word or two should stand.
NOT_A_CATEGORY = r"[,|·•:：()]|\d\d|\S /|^\d|.{40}"
NOT_A_PERSON = rf"^[(（]|[\[\]【】:：|/@]|{YEAR}|.{{60}}"
CAPITALISED = r"^[A-ZÀ-ÞА-Я0-9][^:|]{1,120}$"
FULL_DATE = r"\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|\d{1,2}\D{1,16}\d{4}"
MONEY = (r"[$€£¥₹]|[A-Z]{3}|Kč|zł|kr", r"\d[.,]\d\d\b")
OLD_PRICE = (
    "list price|regular|old|was|original|rrp|msrp|retail|compare|strike|previous"
    "|before|uvp|statt|alter preis|antes|anterior|de|prix barré|prezzo di listino"
    "|adviesprijs|originele prijs|ordinarie pris|førpris|normalpris|comp value"
    "|prix conseillé|通常価格|původní|běžná cena|cena regularna|старая цена|原价|定价"
)
NOT_A_PRICE = (
    "save|saving|savings|off|shipping|delivery|postage|month|monthly|installment"
    "|instalment|total|subtotal|cart|excl|ex vat|net|netto|exkl|versand|ersparnis"
    "|sparen|rate|frete|parcela|parcelas|juros|economize|x de|envío|cuotas|livraison"
    "|bez dph|doprava|ušetříte|used|points|warranty"
    "|orders|over|free|spend|kostenlos|versandkostenfrei|gratis|gratuit|offerte|acima"
)


def declare_heading(
    description: str,
    captions: str,
    examples: str,
    *patterns: str,
    markup: str = "",
    never: str = "",
) -> Any:
    """Declare the name of the page's entity."""
    return describe(
        description,
        captions=f"title|name|headline|heading|titel|título|titulo|nome|nombre|titre|nom"
        f"|titolo|název|nazwa|tytuł|название|{captions}",
        unlike="subtitle|original|logo|site|category|breadcrumb|series|modal",
        markup=f"name|title|headline|og:title|twitter:title|{markup}",
        examples=examples,
        patterns=patterns or [CAPITALISED],
        never=never or r"^\S+@\S+\.\w+$",
    )


def declare_price(
    captions: str = "", unlike: str = OLD_PRICE, kind: ValueType | None = None
) -> Any:
    return describe(
        "the price that a buyer pays now",
        captions="our price|sale|now|current|special|final|offer|preis|preço|preco|por"
        f"|valor|precio|prix|prezzo|prijs|cena|pris|цена|价格|售价|価格|{captions}",
        unlike=f"{unlike}|{NOT_A_PRICE}",
        markup="offers.price|price|offers.lowPrice|product:price:amount"
        "|og:price:amount",
        examples="$19.99|1.299,00 €|£7.50",
        patterns=MONEY,
        kind=kind,
    )


def declare_brand() -> Any:
    return describe(
        "the brand or manufacturer of the product",
        captions="brand|manufacturer|make|maker|vendor|by|mfr|mfg|publisher|marke"
        "|hersteller|marca|fabricante|marque|fabricant|produttore|merk|producent|marka"
        "|varumärke|tillverkare|merke|produsent|valmistaja|gyártó|márka|producător"
        "|brend|výrobce|výrobca|značka|proizvođač|mærke|виробник|브랜드|бренд"
        "|производитель|品牌|ブランド|メーカー",
        unlike="part|number|nr|sold by|seller|warranty|category|model|herstellernummer"
        "|vendido|developer",
        markup="brand|manufacturer|product:brand|og:brand",
        examples="Canon|Sony|Samsung|Nikon|Panasonic|Olympus|Fujifilm|Kodak|Apple|Bosch"
        "|Philips|Nike|Adidas|Lenovo|HP|LG|Dell|Asus|Acer|Lego|Xiaomi|Huawei|Motorola"
        "|Microsoft|Intel|Logitech|Toshiba|Epson|Siemens|Makita|DeWalt|Puma|Ikea|Braun",
        patterns=[r"^[^\W\d_][\w&.'-]*(?: [\w&.'-]+){0,2}$"],
    )


def declare_phone() -> Any:
    return describe(
        "the main telephone number",
        kind="phone",
        captions="telephone|tel|call|contact|telefon|teléfono|telefone|téléphone"
        "|telefono|telefoon|puhelin|τηλέφωνο|телефон|电话|電話|전화",
        unlike="fax|financial aid|support|customer service",
        markup="telephone|phone|phone_number",
        examples="(212) 555-0142|+44 20 7946 0321|415.555.0199",
        patterns=[r"^\(?\d{3}\)?[ ./-]?\d{3}[ .-]\d{4}$", r"^\+\d"],
    )


def declare_address(description: str, markup: str) -> Any:
    return describe(
        description,
        captions="location|street|where|map",
        unlike="email|agent|office|contact|organizer|footer",
        markup=markup,
        examples="150 W Jefferson Ave, Detroit, MI 48226|Siemensstr. 27, 10551 Berlin",
        patterns=[r"\b\d{4,5}\b", r"^\d+ \w|\w \d+[a-z]?,", ","],
    )
