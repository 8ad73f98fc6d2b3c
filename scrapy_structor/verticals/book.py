from dataclasses import dataclass
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe


@dataclass
class Book:
    """One edition of a book."""

    schema_types: ClassVar = ("Book", "Product")
    page_cues: ClassVar = (
        "isbn|pages|paperback|hardcover|hardback|ebook|edition|language"
        "|about the author|synopsis|translator|seiten|taschenbuch|sprache|einband"
        "|páginas|idioma|edição|edición|sinopse|encuadernación|broché|langue|pagine"
        "|collana|stron|oprawa|stran|oldal|sidor|sayfa|страниц|переплет|页数|装帧"
        "|内容简介|作者简介|ページ|쪽수"
    )

    url: str | None = None
    title: str | None = common_fields.declare_heading(
        "the title of the book",
        "书名|書名",
        "Pride and Prejudice|The Old Man and the Sea|A Brief History of Time",
    )
    author: list[str] = describe(
        "the people who wrote the book",
        is_list=True,
        captions="authors|by|written by|writer|byline|contributor|autor|autores"
        "|autoren|autora|autorzy|von|de|por|auteur|auteurs|par|autore|di|szerző"
        "|författare|forfatter|kirjailija|yazar|συγγραφέας|schrijver|penulis|tác giả"
        "|автор|авторы|作者|著者|저자|지은이",
        unlike="translator|translated|illustrator|narrator|editor|review|reviewer|user"
        "|übersetzer|tradução|tradutor|traductor|traducteur|tłumacz|переводчик|译者"
        "|譯者",
        markup="author|creator|book:author|books:author",
        examples=common_fields.PEOPLE,
        patterns=[common_fields.PERSON],
        never=common_fields.NOT_A_PERSON,
    )
    isbn_13: str | None = describe(
        "the 13-digit ISBN of the book",
        kind="isbn",
        captions="isbn|isbn13|ean|gtin",
        unlike="ebook|other editions",
        markup="isbn|gtin13|book:isbn|books:isbn",
        examples="9780141439518|978-0-14-143951-8",
        patterns=[r"^97[89](?:-?\d){10}$"],
    )
    publisher: str | None = describe(
        "the publishing house of the book",
        captions="published by|publishers|imprint|published|verlag|herausgeber|editora"
        "|editor|editorial|selo|éditeur|editeur|editore|uitgever|uitgeverij|wydawca"
        "|wydawnictwo|nakladatel|nakladatelství|kiadó|förlag|yayınevi|издательство"
        "|издатель|видавництво|casa editrice|editura|forlag|kustantaja|vydavateľstvo"
        "|vydavatel|izdavač|založba|εκδότης|εκδόσεις|penerbit|nhà xuất bản|出版社"
        "|출판사",
        unlike="date|from the publisher|description|series|seller|language|format|serie"
        "|reihe|collection|coleção|colección|collana|seria|серия|丛书",
        markup="publisher|brand",
        examples="Penguin Books|Oxford University Press|HarperCollins|Random House"
        "|Simon & Schuster|Macmillan|Wiley|Springer|Bloomsbury Publishing|Vintage"
        "|Hachette|Scholastic|Gallimard|Suhrkamp Verlag|Editorial Planeta|Mondadori",
        patterns=[
            r"(?i)\b(?:press|books?|publish\w+|pub|verlag|edi[tcçz]\w+|house)\b|出版",
            r"^[A-ZÀ-ÞА-Я][^\d:|]{2,50}$",
        ],
        never=rf".{common_fields.YEAR}|^\d+$|[;：|]|(?i:(?:\d\w*|first) edition)"
        r"|.{80}",
    )
    publication_date: str | None = describe(
        "the date when this edition of the book was published",
        kind="date",
        captions="published|pub date|publication|release date|released|date|year"
        "|publisher|erscheinungsdatum|erscheinungstermin|erschienen|herausgeber|ano"
        "|año|lançamento|publicação|edição|publicación|fecha|parution|éditeur"
        "|pubblicazione|verschenen|jaar|data wydania|rok wydania|rok vydání|год"
        "|дата выхода|出版年|出版日期|出版时间|発売日|erscheinungsjahr|anno|année|rok"
        "|megjelenés|kiadás éve|utgivningsdatum|utgitt|yayın tarihi|verschijningsdatum"
        "|год издания|рік|출간일",
        unlike="first published|original|review|reviewed|copyright|delivery|born"
        "|updated|modified|added|born|更新",
        markup="datePublished|releaseDate|book:release_date",
        examples="March 4, 2014|2009-11-03|June 1998",
        patterns=[common_fields.FULL_DATE, common_fields.YEAR],
    )
