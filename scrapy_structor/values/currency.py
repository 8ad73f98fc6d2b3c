"""ISO 4217 currencies: their signs, countries and decimal digits."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby

lazy from babel.core import get_global
lazy from babel.numbers import get_currency_precision, get_territory_currencies

from scrapy_structor.values.value_type import ParseContext

# Signs separated by "|", without a final period, and the currencies that use them.
# The first currency is the default; "-" means that there is none. Babel takes 0.4 s to
# list its signs, so they are written out, and a test compares the two.
_SIGN_TABLE = {
    "$|＄": "USD ARS AUD BBD BMD BND BRL BSD BZD CAD CLP COP CUP CVE DOP FJD GYD HKD "
    "JMD KYD LRD MOP MXN NAD NIO NZD SBD SGD SRD TOP TTD TWD UYU WST XCD",
    "£|￡": "GBP EGP FKP GIP LBP SDG SHP SSP SYP",
    "¥|￥": "- JPY CNY",
    "元": "CNY TWD HKD MOP",
    "kr|Kr": "- DKK ISK NOK SEK",
    "Rs|₨": "INR LKR MUR NPR PKR SCR",
    "रु|रू": "INR NPR",
    "C$|C $": "CAD NIO",
    "Fr.|fr.": "CHF XAF XOF XPF",
    "lei|Lei|LEI": "RON MDL",
    "руб|Руб|рублей|рубля": "RUB BYN",
    "CFA": "- XOF XAF",
    "ريال|ریال|﷼": "- SAR IRR OMR QAR YER",
    "دينار": "- BHD DZD IQD JOD KWD LYD TND",
    "درهم|Dhs|DHS|dhs|Dh": "- AED MAD",
    "جنيه": "EGP SDG",
    "pesos": "- ARS CLP COP CUP DOP MXN PHP UYU",
    "Bs": "- BOB VES",
    "€|Euro|euro|EURO|Euros|euros|Eur|eur|евро": "EUR",
    "US$|US $|$US|$ US|U$S|U$D|usd|美元": "USD",
    "A$|AU$|AU $|$AU": "AUD", "CA$|CA $|CDN$|Can$|$CA|$ CA": "CAD",
    "NZ$|NZ $": "NZD", "HK$|HK $|港元": "HKD", "S$|SG$": "SGD", "NT$|NT $|NTD": "TWD",
    "MX$|Mex$|M.N": "MXN", "R$": "BRL", "RD$": "DOP", "EC$": "XCD", "MOP$": "MOP",
    "T$": "TOP", "WS$": "WST", "N$": "NAD", "J$": "JMD", "TT$": "TTD", "BZ$": "BZD",
    "FJ$": "FJD", "$U": "UYU", "AR$": "ARS", "COL$": "COP", "CL$": "CLP",
    "S/": "PEN", "B/": "PAB", "Bs.S": "VES", "₲|Gs": "PYG", "₡": "CRC",
    "Afl": "AWG", "Cg": "XCG",
    "SFr|sFr": "CHF", "zł|ZŁ|Zł|zl": "PLN", "Kč|KČ|kč": "CZK", "Ft": "HUF",
    "Dkr|dkr": "DKK", "Nkr": "NOK", "Skr": "SEK", "лв": "BGN", "ден": "MKD",
    "din|дин|рсд|РСД": "RSD", "Lekë|lekë|Lek": "ALL", "₽": "RUB",
    "₴|грн|гривен|гривень": "UAH",
    "₺|TL": "TRY", "₾|ლარი": "GEL", "֏|դր": "AMD", "₼": "AZN", "₸|тг|тенге": "KZT",
    "сом|⃀": "KGS", "сўм|сум|soʻm|so'm|so‘m": "UZS", "₮": "MNT",
    "₪|ש\"ח|ש״ח|NIS": "ILS", "E£|L.E|ج.م": "EGP", "ر.س|⃁": "SAR", "د.إ": "AED",
    "د.ك|K.D": "KWD", "د.ب": "BHD", "ر.ع|R.O": "OMR", "ر.ق": "QAR",
    "د.أ|د.ا": "JOD", "د.ع": "IQD", "د.ت": "TND", "د.ل": "LYD", "د.ج": "DZD",
    "د.م": "MAD", "ل.ل": "LBP", "ل.س": "SYP", "ر.ي": "YER", "ج.س": "SDG",
    "أ.م": "MRU", "؋": "AFN",
    "₹": "INR", "৳|টাকা|Tk": "BDT", "රු": "LKR", "नेरू": "NPR", "ރ": "MVR",
    "円|JP¥": "JPY", "CN¥|RMB": "CNY", "₩|￦|원": "KRW", "฿|บาท|Baht|baht": "THB",
    "₫|đ|VNĐ|vnđ|đồng": "VND", "₱|Php": "PHP", "Rp": "IDR", "RM": "MYR",
    "₭": "LAK", "៛": "KHR",
    "₦": "NGN", "GH₵|GH¢|₵": "GHS", "Ksh|KSh|KSH|Kshs": "KES", "TSh|Tsh": "TZS",
    "USh|Ush": "UGX", "ብር|Birr": "ETB", "FCFA|F CFA": "- XAF XOF",
    "FCFP|CFPF": "XPF", "FBu": "BIF", "Fdj": "DJF", "Nfk": "ERN", "MTn": "MZN",
    "Kz": "AOA",
    # An Iranian toman is ten rials and has no code.
    "تومان": "-",
}  # fmt: skip
# Signs that are also words, units or parts of model numbers.
_AMBIGUOUS_SIGN_TABLE = {
    "R": "ZAR", "Q": "GTQ", "P": "- BWP PHP", "K": "- MMK PGK ZMW", "Ks": "MMK",
    "L": "- HNL MDL ALL", "G": "- HTG", "S": "- SOS", "E": "- SZL", "D": "- GMD",
    "M": "- LSL", "N": "- NGN", "Br": "- BYN ETB", "р|Р": "RUB BYN", "DA": "DZD",
    "KM|КМ": "BAM", "SR": "- SAR SCR", "QR": "QAR", "BD": "BHD", "JD": "JOD",
    "KD": "KWD", "DT": "TND", "RO": "OMR", "LE": "EGP", "LD": "LYD", "DH": "- AED MAD",
    "VT": "VUV", "CF": "KMF", "RF": "RWF", "Rf": "MVR", "MK": "MWK", "MT": "MZN",
    "Ar": "MGA", "FC": "CDF", "FG": "GNF", "Db": "STN", "Le": "SLE", "Nu": "BTN",
    "kn": "HRK", "MN": "MXN", "TK": "BDT", "KR": "- DKK ISK NOK SEK",
    "RS": "INR LKR NPR PKR",
    # Japanese and Korean fonts draw the backslash as their currency sign.
    "\\": "- JPY KRW",
}  # fmt: skip
_CODES_BY_SIGN = {
    sign: codes.split()
    for signs, codes in (_SIGN_TABLE | _AMBIGUOUS_SIGN_TABLE).items()
    for sign in signs.split("|")
}
_POSSIBLE_CODE = re.compile(r"[A-Z]{3}")
_AMBIGUOUS_CODES = frozenset(
    {"ALL", "AMD", "BAM", "BOB", "CUP", "GEL", "KGS", "MOP", "SOS", "SSP", "SYP", "TOP"}
)
# Shops still show a currency for years after its withdrawal.
_MIN_WITHDRAWAL_YEAR = 2022
_COUNTRY_BY_LANGUAGE = {
    "da": "dk", "sv": "se", "nb": "no", "nn": "no", "no": "no", "is": "is", "ja": "jp",
    "zh": "cn", "fa": "ir", "ur": "pk", "si": "lk", "ne": "np", "be": "by", "ru": "ru",
    "bs": "ba", "sq": "al", "hy": "am", "ka": "ge", "hr": "hr", "af": "za", "my": "mm",
}  # fmt: skip
# A sign in one of these alphabets must not be part of a longer word.
_ALPHABETS = ("A-Za-zÀ-ÖØ-öø-ÿ", "Ā-ɏḀ-ỿ", "А-я", "ء-ي")


@cache
def get_currency_codes() -> frozenset[str]:
    """Return the codes of the current and recently withdrawn legal tenders."""
    return frozenset(
        code
        for currencies in get_global("territory_currencies").values()
        for code, _, end, is_tender in currencies
        if is_tender and (end is None or end[0] >= _MIN_WITHDRAWAL_YEAR)
    )


def _get_codes(sign: str) -> list[str]:
    """A sign that the tables lack is a code itself."""
    return _CODES_BY_SIGN.get(sign) or [sign]


@cache
def get_ambiguous_signs() -> frozenset[str]:
    return _AMBIGUOUS_CODES.union(*(key.split("|") for key in _AMBIGUOUS_SIGN_TABLE))


@cache
def get_sign_pattern(*, ambiguous: bool = False, codes: bool = True) -> re.Pattern[str]:
    """Return a pattern for the unambiguous signs and codes, or for the others."""
    signs = get_ambiguous_signs()
    if not ambiguous:
        all_signs = frozenset(_CODES_BY_SIGN).union(
            get_currency_codes() if codes else ()
        )
        signs = all_signs - signs
    return re.compile(_build_alternation(signs))


def select_sign_pattern(text: str) -> re.Pattern[str]:
    """The codes need Babel's data, and their many first letters slow the search."""
    if _POSSIBLE_CODE.search(text):
        return get_sign_pattern()
    return get_sign_pattern(codes=False)


def _build_alternation(signs: Iterable[str]) -> str:
    """Group by the first character, which lets `re` skip other positions quickly."""
    branches = []
    for first, group in groupby(sorted(signs), key=lambda sign: sign[0]):
        start = re.escape(first)
        for alphabet in _ALPHABETS:
            if re.match(f"[{alphabet}]", first):
                start += f"(?<![{alphabet}].)"
        suffixes = (sign[1:] for sign in sorted(group, key=len, reverse=True))
        branches.append(f"{start}(?:{'|'.join(map(re.escape, suffixes))})")
    letter = f"[{''.join(_ALPHABETS)}]"
    return f"(?:{'|'.join(branches)})(?:(?<!{letter})|(?!{letter}))"


@cache
def _get_country_currencies(country: str) -> list[str]:
    return get_territory_currencies(country) if len(country) == 2 else []


def get_decimal_digits(currency: str | None) -> int:
    return get_currency_precision(currency) if currency else 2


def find_signs(text: str) -> list[str]:
    """Return the unambiguous signs in `text`, or else the ambiguous ones."""
    signs = select_sign_pattern(text).findall(text)
    return signs or get_sign_pattern(ambiguous=True).findall(text)


def get_local_currency(sign: str, context: ParseContext) -> str | None:
    """Return the currency with this sign that the page declares or its country uses."""
    codes = _get_codes(sign)
    if (declared := context.declared_currency) in codes:
        return declared
    language, _, region = context.language.partition("-")
    countries = context.country, region, _COUNTRY_BY_LANGUAGE.get(language, "")
    local_codes = (code for key in countries for code in _get_country_currencies(key))
    return next((code for code in local_codes if code in codes), None)


def resolve_sign(sign: str, context: ParseContext) -> str | None:
    """Return the currency that `sign` stands for on the page."""
    default, *alternatives = _get_codes(sign)
    local_currency = get_local_currency(sign, context) if alternatives else None
    return local_currency or (None if default == "-" else default)


def resolve_currency(signs: list[str], context: ParseContext) -> str | None:
    """Return the currency of a price that has these signs: "CAD" outranks "$"."""
    if not signs:
        return context.declared_currency
    return resolve_sign(min(signs, key=lambda sign: len(_get_codes(sign))), context)
