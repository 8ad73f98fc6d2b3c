from dataclasses import dataclass
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe


@dataclass
class Recipe:
    """A cooking recipe."""

    schema_types: ClassVar = ("Recipe",)
    page_cues: ClassVar = (
        "ingredients|instructions|directions|method|prep time|cook time|print recipe"
        "|jump to recipe|nutrition|calories|zutaten|zubereitung|ingredientes"
        "|preparación|elaboración|modo de preparo|ingrédients|préparation|cuisson"
        "|ingredienti|procedimento|ingrediënten|bereiding|ingredienser|składniki"
        "|przygotowanie|suroviny|postup|hozzávalók|ингредиенты|приготовление|材料"
        "|作り方|做法"
    )

    url: str | None = None
    title: str | None = common_fields.declare_heading(
        "the name of the recipe", "", "Classic Banana Bread|Chicken Tikka Masala"
    )
    author: list[str] = describe(
        "the people who wrote the recipe",
        is_list=True,
        captions="by|recipe by|written by|byline|chef|autor|von|por|auteur|par|autore"
        "|di|door|av|автор|作者",
        unlike="comment|comments|review|reply|says|photo|photographer",
        markup="author|article:author",
        examples=f"Maria|The Test Kitchen|{common_fields.PEOPLE}",
        patterns=[common_fields.PERSON],
    )
    total_time: int | None = describe(
        "the total time that the recipe takes",
        kind="duration",
        captions="total|ready in|time|takes|duration|gesamtzeit|gesamt|zeit|tiempo"
        "|tempo|temps|totale|tijd|tid|czas|время|時間|时间",
        unlike="prep|preparation|cook|cooking|active|rest|chill|bake|additional|read"
        "|arbeitszeit|kochzeit|cuisson|cottura|instruction|instructions|step",
        markup="totalTime",
        examples="45 minutes|1 hr 15 mins|PT30M",
        patterns=[r"(?i)\d ?(?:min|h)", r"^P(?:\dD)?T\d", r"(?i)total|gesamt"],
    )
    servings: int | None = describe(
        "how many servings the recipe makes",
        captions="serves|serving|yield|yields|makes|portions|people|portionen|personen"
        "|porciones|raciones|personas|porções|rendimento|personnes|parts|porzioni"
        "|persone|dosi|porties|portioner|porcje|porcji|порции|порций|人分|人份",
        unlike="size|calories|per serving|nutrition|rating|votes|time",
        markup="recipeYield|yield",
        examples="4|12",
        patterns=[
            r"(?i)\d\D{0,6}(?:serving|por[tczç]|person|people|pers\b|kişi|порц|人[分份前])"
            r"|(?:serves|servings|yield|makes|por[tczç]\w+|rendimento)\W{1,4}\d",
            r"^\d{1,2}$",
        ],
    )
    ingredients: list[str] = describe(
        "the ingredients of the recipe, with their amounts",
        is_list=True,
        captions="ingredient|you will need|zutaten|ingredientes|ingrédients"
        "|ingredienti|ingrediënten|ingredienser|składniki|suroviny|hozzávalók"
        "|ainekset|malzemeler|υλικά|sastojci|ингредиенты|材料|食材|재료",
        unlike="instructions|directions|method|steps|nutrition|equipment|notes"
        "|preparation|zubereitung|preparación|preparo|bereiding|tips",
        markup="recipeIngredient|ingredients",
        examples="2 cups plain flour|1 tsp salt|200 g butter, softened|3 large eggs"
        "|1 tablespoon olive oil|1 onion, chopped|½ teaspoon pepper|100 ml milk|sugar",
        patterns=[
            r"^[\d¼½¾⅓⅔⅛]",
            r"(?i)\b(?:cups?|tb?sps?|t\w+spoons?|oz|ounces?|lbs?|el|tl)\b"
            r"|\d ?(?:g|gr|ml)\b",
        ],
    )
