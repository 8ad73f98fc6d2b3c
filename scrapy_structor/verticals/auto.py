from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe, not_extracted


@dataclass
class Auto:
    """A car, new or used."""

    schema_types: ClassVar = ("Car", "Vehicle", "Product")
    page_cues: ClassVar = (
        "transmission|drivetrain|horsepower|torque|mileage|exterior|interior|vin|doors"
        "|getriebe|leistung|kilometerstand|cambio|potencia|boîte|коробка|变速箱"
    )

    url: str | None = None
    model: str | None = common_fields.declare_heading(
        "the year, make and model of the car",
        "vehicle|modell|modelo",
        "2019 Toyota Corolla LE|2008 Honda Civic Sedan|Volkswagen Golf 1.5 TSI Life",
        r"^(?:19|20)\d\d [A-Z]",
        common_fields.CAPITALISED,
    )
    price: Decimal | None = common_fields.declare_price(
        "msrp|starting|base|指导价", unlike="invoice|was|destination|payment|rebate"
    )
    currency: str | None = not_extracted()
    engine: str | None = describe(
        "the engine of the car: its size, cylinders or power",
        captions="engine type|motor|moteur|motore|silnik|двигатель|发动机|エンジン",
        unlike="transmission|drivetrain|torque|warranty|search",
        markup="vehicleEngine|engine",
        examples="2.0L I4, 16 valves, 150 hp|3.5-liter V-6|4-Cyl, 1.8 Liter|110 kW",
        patterns=[
            r"(?i)\b\d[.,]\d ?-?(?:l\b|lit)",
            r"(?i)\b[VIH]-?(?:[3-8]|1[02])\b|cyl",
            r"(?i)\d ?-?(?:hp|kw|ps|ccm?)\b",
        ],
    )
    fuel_economy: str | None = describe(
        "the fuel economy of the car, in the city and on the highway",
        captions="mpg|gas mileage|fuel consumption|consumption|epa|verbrauch|consumo"
        "|consommation|verbruik|spotřeba|poraba|расход|油耗|燃費",
        unlike="tank|capacity|fuel type|odometer",
        markup="fuelEfficiency|fuelConsumption",
        examples="24 City / 33 Hwy|21 mpg city / 30 mpg highway|5,6 l/100 km",
        patterns=[
            r"(?i)\d.{0,12}(?:city|cty).{0,16}(?:hwy|highway)|city\D{0,8}\d+.{1,8}h",
            r"(?i)\d ?mpg",
            r"(?i)\d ?l\w{0,4}\.? ?/ ?100",
        ],
    )
