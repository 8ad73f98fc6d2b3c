"""Whether a product can be ordered, as a schema.org name."""

import re
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter

from scrapy_structor.values.value_type import ParseContext, ValueType

STOCK_STATES = ("InStock", "OutOfStock", "PreOrder")

# The first match wins: "not in stock" and "available to pre-order" contain
# "in stock" and "available".
_PATTERNS_BY_STATE = {
    "PreOrder": r"""
        pre[- ]?(?:order|sale|venda|venta|ordin)|vorbestell|précommand|předobjedn
        |przedsprzeda|предзаказ|予約|预售|(?:verfügbar|lieferbar|erhältlich)\ ab\ \d
        |pré[- ]?(?:venda|commande|vente)|передзамов|попереднє\ замов|predobjedn
        |förhandsbok|förbeställ|forudbestil|forhåndsbestil|ennakkotila|előrendel
        |precomand|ön\ sipariş|προπαραγγελ|prednarud|prenotabile|đặt\ trước|預購|预购
        |預售|예약\ ?(?:판매|주문)|พรีออเดอร์|طلب\ مسبق
    """,
    "OutOfStock": r"""
        (?<!almost\ )(?<!nearly\ )(?:out[ _-]?of[ _-]?stock|sold[ _]?out)
        |unavailable|discontinued|^oos$
        |no(?:t|\ longer)\ (?:\w+\ )?(?:in\ stock|available)|no\ stock
        |nicht\ (?:\w+\ ){0,2}(?:lager|verfügbar|lieferbar|vorrätig|erhältlich)
        |ausverkauft|vergriffen|termin\ unbekannt|kein\w*\ (?:lager|bestand)
        |indispon[ií]|n(?:o|ão|on)\ (?:está\ )?dispon[ií]|esgotad|agotad|sin\ stock
        |(?:sem|fora\ de)\ e?sto|épuisé|rupture|esaurit|uitverkocht
        |niet\ (?:\w+\ ){0,2}(?:voorraad|leverbaar|beschikbaar)|niedostępn|wyprzedan
        |brak\ (?:w|na|towaru)|není\ sklad|nedostupn|vyprod[aá]n|nema\ na
        |udsolgt|utsolgt
        |slutsåld|(?:ikke|ej|inte)\ (?:på|i)\ lager|нет\ в\ наличии|распродан
        |stokta\ yok|tükendi|在庫切れ|在庫なし|売り切れ|缺货|无货|售罄|품절
        |(?<![\d.,])0\ (?:left|in\ stock|available)|(?:stock|lager):\ ?0(?![.,]?\d)
        |(?:\bnone|n['’]t|\bwhen)\ (?:\w+\ ){0,2}(?:in\ stock|available)
        |(?:in\ stock|available)\ soon|bald\ (?:wieder\ )?(?:lieferbar|verfügbar)
        |\b(?:pas|plus|no\ hay|non\ (?:è|più))\ (?:en\ stock|dispon)|hors\ stock
        |\bni(?:e\ je|je)?\ (?:na\ (?:sklad|stanju|zalogi)|dostupn)|nincs\ raktáron
        |(?:in\ stock|available|lieferbar|verfügbar)\ ?[:?]\ ?(?:no|nein|false)\W*$
        |μη\ διαθέσιμο|\bei\ (?:\w+\ )?varastossa|\bnu\ (?:\w+\ ){0,2}în\ stoc
        |не\ в\ наявності|niet\ (?:\w+\ )?op\ stock|không\ còn\ hàng
        |agotou|sin\ existencias|rasprodat|elfogyott|epuizat|loppu\ varastosta
        |εξαντλ|немає\ в\ наявності|hết\ hàng|stok\ habis|品切れ|完売|已售完
        |slut\ i\ lager|не\ в\ наличии|没有现?货
        |\ball\ gone|(?:have|has|['’]ve)\ run\ out|\bran\ out|\bnone\ left
        |\bno\ longer\ (?:sold|for\ sale)
        |(?:no\ longer|cannot|can['’]t)\ be\ (?:ordered|purchased|bought)
        |not\ (?:for\ sale|orderable)|off\ sale|awaiting\ (?:new\ )?stock|stock\ due
        |back\ in\ stock\ (?:on|in|by|from|around|next|shortly)\b|\brestocking(?!\ fee)
        |(?:will\ be|expected|due)\ (?:back\ )?in\ stock
        |more\ (?:stock\ )?(?:is\ )?on\ (?:the|its)\ way
        |^(?:coming|back)\ soon\W*$
        |(?:in\ stock|available)\ again\ (?:on|in|from|soon)\b
        |(?:kürze|demnächst|bald|voraussichtlich|\bab\ [\w.]+(?:\ \w+)?)\ wieder
         \ (?:auf\ lager|lieferbar|verfügbar|vorrätig|erhältlich)
        |wieder\ (?:auf\ lager|lieferbar|verfügbar|vorrätig|erhältlich)\ (?:ab|in|am)\b
        |(?:kürze|demnächst)\ (?:lieferbar|verfügbar)|kein\ liefertermin
        |nicht\ (?:\w+\ ){0,2}(?:bestellbar|lagernd|im\ sortiment)
        |(?:pronto|próximamente|bientôt|prochainement|presto|em\ breve)
         \ (?:de\ (?:nouveau|nuevo|retour)\ |di\ nuovo\ |nuovamente\ )?
         (?:dispon[ií]|en\ stock)
        |dispon[ií]\w+\ (?:pronto|próximamente|prochainement|a\ breve|em\ breve)
        |(?:retour\ en\ stock|nouveau\ disponible|nuovo\ disponibile)\ (?:le
        |dal|prévu)\b
        |réapprovisionnement|riassortimento|fuori\ produzione|descatalogad
        |(?:binnenkort|spoedig)\ (?:weer\ )?(?:op\ voorraad|leverbaar|beschikbaar)
        |(?:weer\ op\ voorraad|weer\ leverbaar)\ (?:op|vanaf|over)\b|geen\ voorraad
        |fuera\ de\ stock|no\ (?:hay|quedan)\ (?:existencias|stock|unidades)
        |(?:chwilowo|chwilowy|obecnie)\ brak|^brak$|dostępność:\ ?brak
        |wkrótce\ dostępn|dostępn\w+\ wkrótce|vypredan|nie\ je\ skladom
        |(?:немає|нет)\ на\ склад|відсутній|закінчився|ожидается\ поступ|снят\w?\ с\ про
        |недоступ|изчерпан|не\ е\ наличен|няма\ наличност|razprodan|nema\ u\ ponudi
        |\bnav\ (?:pieejam|noliktav)|izpārdot|išparduot|nėra\ sandėl|laost\ otsas
        |läbi\ müüdud|tillfälligt\ slut|ikke\ tilgjengelig|loppuunmyyty|készlethiány
        |nincs\ készleten|nem\ (?:elérhető|rendelhető)|stoklarda\ yok|tidak\ tersedia
        |在庫が?ありません|入荷待ち|販売終了|缺貨|售完|已下架|재고\ ?없음|สินค้าหมด
        |غير\ متو[فا]|نفذت|نفدت|ناموجود|אזל|לא\ במלאי
    """,
    "InStock": r"""
        (?:almost|nearly)\ (?:sold\ )?out
        |in[ _-]?stock|\bavailable|limitedavailability|onlineonly|backorder
        |(?:ships|dispatched)\ (?:today|in|within)|ready\ to\ ship|\d\ left
        |\blager(?:nd|\b)|im\ \w+lager\b|lieferbar|verfügbar\b|vorrätig
        |versand(?:bereit|fertig)
        |lieferzeit:?\ (?:ca\.\ )?\d|\d\ (?:werk|arbeits)tage|dispon[ií](?:vel|ble|bile)
        |em\ e?sto|en\ (?:stock|existencia)|pronta\ entrega|op\ voorraad|leverbaar
        |dostępny|w\ magazynie|skladem|na\ (?:sklad|stanju|zalogi)|dostupn[oýé]\b
        |în\ stoc|varastossa|διαθέσιμο|в\ наявності|còn\ hàng|op\ stock
        |raktáron|в\ наличии|stokta|在庫あり|有货|现货
        |in_?store_?only|made[ _-]?to[ _-]?order|low\ (?:in\ |on\ )?stock|limited\ stock
        |\bfew\ (?:\w+\ )?left|\d\ (?:items?|units?|pieces?)\ left|last\ one\ left
        |disponibilit[àé]\W{1,3}imm[eé]diat|(?:disponibilidad|entrega|envío)\ inmediat
        |pronta\ consegna|ultimi\ pezzi|[uú]ltimas\ unidades|hay\ existencias
        |nur\ noch\ (?:\d+\ stück|wenige)|sofort\ erhältlich|natychmiastow\w\ wysyłk
        |dostępn[ae]\b|na\ stanie|skladom|na\ zalihama|raspoloživ|készleten|in\ stoc\b
        |у\ наявності|на\ складі|на\ складе|в\ наличност|noliktavā|sandėlyje|^laos$
        |lagervara|stok\ tersedia|残り\d+点|現貨|有貨|有庫存|재고\ ?있음|มีสินค้า
        |متوفر|במלאי
    """,
}
_REGEX_SYNTAX = r"\\[a-z]|\[.*?\]|\w\?"
_STEM = r"[^\W\d_]{3,}|[\u0e00-\u0e7f\u3040-\ud7af]+"
# No match consists of these alone.
_COMMON_WORDS = frozenset(
    {"the", "its", "more", "from", "for", "next", "around", "will", "have", "has"}
    | {"can", "all", "not", "new", "one", "last", "item", "unit", "when", "today"}
    | {"only", "made", "store", "low", "few", "again", "pre", "auf", "nur", "noch"}
)
# "Tell me when it is back in stock" does not say that it is.
_REQUEST = re.compile(r"(?i)\b(?:when|sobald|wenn|cuando|quando|lorsque|zodra)\b")
_LABEL = re.compile(r"^[^:：]{1,30}[:：](?!/) ?")
_MAX_STATEMENT_LENGTH = 120


@cache
def compile_state_patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [
        (state, re.compile(pattern, re.VERBOSE))
        for state, pattern in _PATTERNS_BY_STATE.items()
    ]


@cache
def _compile_stem_pattern() -> re.Pattern[str]:
    """Every match of the patterns contains a stem, and most texts contain none."""
    plain = re.sub(_REGEX_SYNTAX, " ", " ".join(_PATTERNS_BY_STATE.values()))
    stems = sorted(set(re.findall(_STEM, plain)) - _COMMON_WORDS)
    # Grouped by their first letter, few alternatives are tried at each position.
    return re.compile(
        "|".join(
            f"{first}(?:{'|'.join(stem[1:] for stem in group)})"
            for first, group in groupby(stems, key=itemgetter(0))
        )
    )


@lru_cache(maxsize=20_000)
def _contains_stem(word: str) -> bool:
    return _compile_stem_pattern().search(word) is not None


@lru_cache(maxsize=4096)  # a site repeats its statements on each page
def _match_state(lowered: str) -> str | None:
    patterns = compile_state_patterns()
    return next((state for state, pattern in patterns if pattern.search(lowered)), None)


def parse_availability(text: str, _: ParseContext | None = None) -> str | None:
    lowered = text.lower()
    if not any(map(_contains_stem, lowered.split())):
        return None
    return _match_state(lowered)


def find_availability(text: str) -> list[str]:
    if len(text) > _MAX_STATEMENT_LENGTH or not (state := parse_availability(text)):
        return []
    if state == "InStock" and not parse_availability(_REQUEST.split(text)[0]):
        return []
    statement = _LABEL.sub("", text)
    return [statement if parse_availability(statement) == state else text]


AVAILABILITY = ValueType("availability", parse_availability, find_availability)
