from dataclasses import dataclass
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe


@dataclass
class Job:
    """A job advertisement."""

    schema_types: ClassVar = ("JobPosting",)
    page_cues: ClassVar = (
        "apply|apply now|responsibilities|requirements|qualifications|benefits|salary"
        "|full time|part time|job description|about the role|we offer|experience"
        "|employment type|bewerben|aufgaben|profil|wir bieten|vollzeit|m w d|m f d"
        "|requisitos|funciones|salario|jornada|candidatar|responsabilidades|postuler"
        "|missions|cdi|candidati|requisiti|solliciteer|fulltime|aplikuj|wymagania"
        "|požadujeme|nabízíme|ansök|søknad|umsókn|обязанности|требования|откликнуться"
        "|职位描述|任职要求|仕事内容|応募"
    )

    url: str | None = None
    title: str | None = common_fields.declare_heading(
        "the job title",
        "job title|position|role|vacancy|stelle|puesto|cargo|poste",
        "Senior Software Engineer|Registered Nurse|Sales Manager (m/f/d)",
        r"(?i)engineer|developer|manager|analyst|assistant|specialist|director|officer",
        common_fields.CAPITALISED,
    )
    company: str | None = describe(
        "the company that is hiring",
        captions="company name|employer|organization|organisation|org|recruiter|hiring"
        "|at|posted by|unternehmen|firma|arbeitgeber|empresa|entreprise|société"
        "|azienda|bedrijf|werkgever|pracodawca|společnost|zaměstnavatel|företag"
        "|arbetsgivare|arbeidsgiver|virksomhed|yritys|fyrirtæki|cég|companie|şirket"
        "|компания|公司|会社|회사",
        unlike="industry|size|type|category|department|contact",
        markup="hiringOrganization|og:site_name",
        examples="Acme Systems, Inc.|Northwind Traders Ltd|Contoso GmbH|Siemens"
        "|Deloitte|Fabrikam Technologies|Globex Group|Initech Solutions LLC"
        "|City Hospital Trust",
        patterns=[
            r"(?i)\b(?:inc|llc|ltd|corp\w*|gmbh|ag|group|co|plc|s\.?a)\b",
            r"^[A-Z][^:|]{1,45}$",
        ],
        never=r" .* .*\?|\S@\S|.{90}",
    )
    location: str | None = describe(
        "the place where the job is",
        captions="job location|locations|city|where|place|based in|region|ort|standort"
        "|arbeitsort|ubicación|localidad|local|localização|lieu|luogo|sede|locatie"
        "|lokalizacja|místo|lokalita|plats|sted|sijainti|staðsetning|helyszín|locație"
        "|konum|einsatzort|ciudad|cidade|ville|office|map marker|pin|город|地点|勤務地"
        "|근무지",
        unlike="search|headquarters|category|type|salary",
        markup="jobLocation.address|jobLocation|location",
        examples="Austin, TX|Manchester, United Kingdom|Berlin|Remote|US-CA-San Jose"
        "|London|New York, NY, United States|San Francisco, California|Paris, France"
        "|Amsterdam|Munich, Bavaria, Germany|Madrid, Spain|Toronto, Ontario, Canada"
        "|Chicago, IL|Sydney, Australia|Bangalore, India|São Paulo, Brazil"
        "|Warsaw, Poland|Singapore|Dublin, Ireland|Stockholm, Sweden|Vienna, Austria"
        "|Tokyo, Japan|Москва",
        patterns=[
            r"^[A-Z][\w .'-]+,? [A-Z]{2}\b",
            r"^[A-Z][\w .'-]+(?:, [A-Z][\w .'-]+){1,2}$",
            r"(?i)^US-|remote",
        ],
        never=r"^[\d ]+$|\S@\S|\bago\b",
    )
    date_posted: str | None = describe(
        "the date when the job was posted",
        kind="date",
        captions="posted|posted on|published|date|listed|added|created|veröffentlicht"
        "|datum|publicado|publicada|fecha|publié|pubblicato|geplaatst|opublikowano"
        "|опубликовано|发布|掲載日",
        unlike="closing|closes|deadline|expires|start|apply by|until|founded|copyright"
        "|frist|plazo|limite|scadenza|valid",
        markup="datePosted|datePublished|article:published_time",
        examples="3 days ago|May 12, 2021|2022-08-30",
        patterns=[common_fields.FULL_DATE, r"(?i)\bago\b"],
    )
    salary: str | None = describe(
        "the pay that the job offers",
        captions="pay|compensation|wage|remuneration|pay range|base salary",
        unlike="benefits|bonus|estimate|average|revenue|filter",
        markup="baseSalary|baseSalary.value|salary",
        examples="$80,000 - $95,000 a year|£14.50 per hour|3 800 EUR/Monat",
        patterns=[common_fields.MONEY[0], r"\d[\d., ]{2,}\D{1,8}\d{2}", r"\d"],
        optional=True,
    )
    employment_type: str | None = describe(
        "whether the job is full time, part time, temporary or by contract",
        captions="job type|contract|contract type|employment|schedule|commitment",
        unlike="category|industry|level|department|filter|remote",
        markup="employmentType",
        examples="Full-time|Part time|Contract|Permanent|Temporary|Internship"
        "|Freelance|Vollzeit|CDI|Jornada completa",
        optional=True,
    )
    description: str | None = describe(
        "the text that describes the job, its duties and its requirements",
        kind="long_text",
        captions="job description|about the role|responsibilities|requirements",
        unlike="similar jobs|apply|share|related",
        markup="description",
    )
