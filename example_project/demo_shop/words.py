"""The words that the catalog is made of. Every title and name is made up."""

TITLES = {
    "Fiction": (
        "The Salt Merchant's Almanac",
        "A Winter of Borrowed Rooms",
        "Nobody Waters the Quince",
        "Letters to the Night Ferry",
        "1974",
        "What the Beekeeper Left Unsaid",
        "The Café at Kilometre Nine",
        "Small Hours, Long Division",
        "Marguerite Overboard",
        "An Inventory of Departures",
    ),
    "Crime & Mystery": (
        "Death at the Seed Library",
        "The Locksmith's Second Alibi",
        "Low Tide at Harrow Slip",
        "Who Rang the Fog Bell?",
        "Ledger & Lantern",
        "A Poisoning by Instalments",
        "The Witness in Carriage Four",
        "Inspector Valk Takes the Stairs",
        "Cold Type",
        "No Flowers for the Auditor",
    ),
    "Science & Nature": (
        "Moss Time: Life in the Slowest Lane",
        "The Arithmetic of Starlings",
        "How Rivers Change Their Minds",
        "Forty Kinds of Mud",
        "A Field Guide to Things That Glow",
        "The Patient Comet",
        "Under the Hedge: A Year in One Ditch",
        "Why Ice Sings",
        "Lichen, Rust and Other Slow Fires",
        "The 12 Winds",
    ),
    "History": (
        "The Canal That Went Uphill",
        "Paper Harbours: Mapmakers and Their Lies",
        "Bread by Decree",
        "The Clockmakers' Strike of 1848",
        "A Short History of the Waiting Room",
        "Wool, Wax and War",
        "The Last Toll Road",
        "Six Queens and a Lighthouse",
        "Empire of Buttons",
        "The Postmistress of the Northern Isles",
    ),
}

# Shops larger than the list above combine these.
TITLE_TEMPLATES = (
    "The {adjective} {noun} of {place}",
    "{place} and the {adjective} {noun}",
    "Beyond the {adjective} {noun}",
    "The {noun} at {place}",
    "One {adjective} {noun}: Notes from {place}",
)
ADJECTIVES = (
    "Amber", "Borrowed", "Crooked", "Distant", "Drowned", "Forgotten", "Gilded",
    "Hollow", "Lesser", "Narrow", "Patient", "Restless", "Silent", "Unfinished",
)  # fmt: skip
NOUNS = (
    "Archive", "Bridge", "Cartographer", "Compass", "Foundry", "Glacier", "Heron",
    "Lantern", "Meadow", "Observatory", "Orchard", "Signal", "Staircase", "Weaver",
)  # fmt: skip
PLACES = (
    "Aldermouth", "Brackwater", "Cinder Quay", "Dunmarrow", "Eastwold", "Fennick",
    "Gullhaven", "Kestrel Point", "Marlstow", "Orrinvale", "Tarn End", "Wexmoor",
)  # fmt: skip

GIVEN_NAMES = (
    "Adaeze", "Anneke", "Bram", "Cecily", "Dariusz", "Edmund", "Élodie", "Farida",
    "Gideon", "Hana", "Imogen", "Joaquín", "Kenji", "Leila", "M. J.", "Nils",
    "Odile", "Priya", "Rosalind", "Søren", "Tamsin", "Tobias", "Wren", "Yusuf",
)  # fmt: skip
FAMILY_NAMES = (
    "Abernathy-Cole", "Brandvold", "Castellane", "Dunmore", "Eskeland", "Fairbrass",
    "Halloway", "Ishikura", "Kowalik", "Lindqvist", "Marchbank", "Nwachukwu",
    "O'Dwyer", "Pellerin", "Quarrie", "Raghunath", "Thistlewood", "Urquiola",
    "van der Meulen", "Winterbourne", "Yardley", "Zabala",
)  # fmt: skip
PUBLISHERS = (
    "Tern & Thimble",
    "Gullhaven University Press",
    "Ninefold Books",
    "Marlstow House",
    "Quiet Anvil Press",
    "Orrinvale Publishing Ltd.",
    "Copper Heron",
    "Éditions du Sablier Vert",
)

DESCRIPTION_OPENINGS = (
    "It begins in {place}, with a parcel that nobody will sign for.",
    "For thirty years, {place} kept one story to itself.",
    "Few people stop at {place}. Fewer still ask what happened there.",
    "A notebook found in an attic in {place} sets this book in motion.",
)
DESCRIPTION_MIDDLES = (
    "What follows is patient, funny and full of things you will want to read aloud.",
    "Each chapter turns up one more detail that refuses to fit.",
    "The trail leads through ledgers, kitchens and a great deal of bad weather.",
)
REVIEWS = (
    "I missed my stop twice while reading this.",
    "Slow for fifty pages, and then I could not put it down.",
    "Bought it as a present and kept it.",
    "Lovely writing, though the last chapter felt rushed.",
    "Our reading group argued about it for two hours.",
    "Not for me, but it arrived quickly and well wrapped.",
)
