"""Recognizes links that change state, by their URL, text and attributes.

The frontier also withholds links by their position on the page, which covers the
cart links of languages that are not listed here.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

from scrapy_structor.spiders.urls import ParsedUrl

_VERBS = (
    "add|remove|delete|subscribe|unsubscribe|hinzufuegen"
    "|entfernen|ajouter|ajout|supprimer|agregar|anadir|eliminar|adicionar|aggiungi"
    "|rimuovi|toevoegen|dodaj|pridat|ekle"
)
_CONTAINER_VERBS = f"{_VERBS}|del|clear|empty|update|change|toggle|buy"
_CONTAINERS = (
    "(?:shopping)?(?:cart|basket|bag|trolley)|wishlist|favou?rites?|compare|warenkorb"
    "|merkzettel|panier|carrito|cesta|carrinho|carrello|winkelwagen|winkelmand|koszyka?"
    "|kosiku?|varukorg|kurv|ostoskori|sepete?|korzina|корзин[ау]"
)
_LOGOUT = (
    "(?:my|do|user|customer)?(?:log|sign)(?:out|off)|abmelden|ausloggen|d[eé]connexion"
    "|sed[eé]connecter|cerrarsesi[oó]n|salir|sair|esci|disconnetti|uitloggen|afmelden"
    "|wyloguj(?:się)?|odhl[aá]sit(?:se)?|logg?a?u[td]|kirjauduulos|kijelentkez[eé]s"
    "|deconectare|[cç][iı]k[iı][sş](?:yap)?|выйти|выход|вийти|αποσύνδεση|đăngxuất|keluar"
    "|ログアウト|退出(?:登录)?|登出|注销|로그아웃|تسجيلالخروج|התנתק|ออกจากระบบ"
)
_ADD_TO_CONTAINER = (
    f"(?:ajax)?(?:{_VERBS})(?:item|product)?(?:to|2|from|au|al|ao|aan|do)?(?:my)?"
    f"(?:{_CONTAINERS})(?:list)?|(?:{_CONTAINERS})(?:{_CONTAINER_VERBS})"
    f"|(?:inden|do|в)(?:{_CONTAINERS})"
)
_PREFERENCES = "currency|language|lang|locale"
# A cookie would keep the new currency or language for the rest of the crawl.
_SET_PREFERENCE = (
    f"(?:set|switch|change|select|submit)(?:{_PREFERENCES})"
    f"|(?:{_PREFERENCES})(?:set|switch)"
)
_ACTION = f"{_LOGOUT}|{_ADD_TO_CONTAINER}|{_SET_PREFERENCE}"
# These match a whole path segment, parameter or link text, without its separators,
# so that `/wicker-basket` and `/add-on-cable` are followed.
_ACTION_SEGMENT = re.compile(f"{_VERBS}|{_ACTION}|formkey")
_ACTION_PARAMETER = re.compile(
    f"(?:{_VERBS})(?:item|product|id)?|buy(?:now)?|{_ACTION}"
)
_ACTION_TEXT = re.compile(
    f"{_LOGOUT}|{_ADD_TO_CONTAINER}|カートに(?:入れる|追加)|加入购物车|加入購物車|장바구니담기"
)
# The last segment of a cart or account page. A shop may sell a `basket` or `register`.
_ACCOUNT_PAGE = re.compile(
    "(?:user|customer|wp)?(?:log|sign)(?:in|on|up)|myaccount|wishlist|checkout"
    "|(?:view)?cart|warenkorb|anmelden"
)
_COMMAND_NAME = re.compile("action|act|do|cmd|op|task|route|controller|mode|a")
# A link needs a CSRF token only if it has a side effect.
_CSRF_NAME = re.compile(r"(?:wp)?nonce|\w*[cx]srf\w*|formkey|sesskey|authenticitytoken")
_CURRENCY_NAME = re.compile("currency|^curr?$", re.IGNORECASE)
_ACTION_ATTRIBUTES = frozenset(
    ("data-method", "data-turbo-method", "data-confirm", "data-post", "hx-post")
)
_ORIGIN = re.compile(r"^https?://[^/]*")
_SEPARATORS = re.compile(r"\.(?:php|aspx?|jsp|do|action|cgi|html?)$|[\W_]+")


@lru_cache(maxsize=8192)
def is_action_url(url: ParsedUrl) -> bool:
    # A front controller's route is one segment, such as `route=account:login`.
    segments = [_remove_separators(s) for s in re.findall("[^/:=]+", url.path)]
    segments += [first + second for first, second in pairwise(segments)]
    if any(map(_ACTION_SEGMENT.fullmatch, segments)):
        return True
    for name, value in parse_qsl(urlsplit(url.text).query, keep_blank_values=True):
        words = [name := _remove_separators(name)]
        if _COMMAND_NAME.fullmatch(name):
            words += map(_remove_separators, value.split("/"))
        if _CSRF_NAME.fullmatch(name) or any(map(_ACTION_PARAMETER.fullmatch, words)):
            return True
    return False


def is_action_link(url: ParsedUrl, text: str, attributes: Mapping[str, str]) -> bool:
    last_segment = re.split("[/:=]", url.stem)[-1]
    return bool(
        is_action_url(url)
        or _ACCOUNT_PAGE.fullmatch(_remove_separators(last_segment))
        or _ACTION_TEXT.fullmatch(_remove_separators(text))
        or not _ACTION_ATTRIBUTES.isdisjoint(attributes)
    )


def is_session_switch(url: ParsedUrl, page: ParsedUrl) -> bool:
    """A login or a currency switch reloads `page`, or names it as the return URL."""
    target, source = urlsplit(url.text), urlsplit(page.text)
    if target.path == source.path:
        changes = set(parse_qsl(target.query)).difference(parse_qsl(source.query))
        if len(changes) == 1 and _CURRENCY_NAME.search(changes.pop()[0]):
            return True
    return url.path != page.path and any(
        _ORIGIN.sub("", value).partition("?")[0] == page.path
        for _, value in url.parameters
    )


def _remove_separators(text: str) -> str:
    return _SEPARATORS.sub("", text.lower())
