"""Which single words are chemical names or formulas."""

import re
from functools import lru_cache

from scibrief.text.english import is_english
from scibrief.text.words import word_set

ELEMENT_SYMBOLS = word_set(
    """H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr
    Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu
    Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db Sg
    Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og"""
)
_GROUP_SYMBOLS = ("MA", "FA", "Me", "Et", "Bu", "Ph", "Bn", "Cp", "Tf")
_FORMULA = re.compile(
    rf"(?:{'|'.join([*_GROUP_SYMBOLS, *sorted(ELEMENT_SYMBOLS, key=lambda symbol: (-len(symbol), symbol))])}"
    r"|\([a-z]{2,6}\)|[\d.·xyzδ+()\[\]-])++"
)
# Written in capitals alone, these could be acronyms.
_CAPITAL_FORMULAS = word_set("BN CN CO HCN HCOOH HF HI KF KI KOH KSCN NO OH")

# Names that their form does not give away. "Lead" is left out, being mostly a verb.
_TRIVIAL_NAMES = word_set(
    """acetal adenine adenosine agar alanine albumin alginate alum alumina aluminum ammonia anatase
    aniline antimony apatite arginine argon arsenate arsenic arsenide arsine asparagine aspartate aspirin
    auxin azide biotin bismuth borane borate borax boride boron caffeine calcite camphor capsaicin carbon
    casein catechin ceria chitin chloroform choline citrate cobalt cocaine codeine collagen copper
    cortisone coumarin creatine cupric cuprous cysteine cytosine dextran diamond ester estrogen ether
    ferric ferrite ferrous formate fumarate furan furfural gelatin glutamate glutathione glycerin glycine
    glycogen gold graphite guanine gypsum halide halogen helium hematite heme heparin heroin histidine
    hydrogen imide imine indigo indole insulin iron isoleucine kaolin keratin ketone krypton lactam
    lactate lactone lanthanide lanthanum leucine lignin lysine magnesia magnetite malate maleate manganese
    melanin melatonin mercury methionine mica molybdenum morphine neon niacin nickel nicotine nitrogen
    nylon octane olefin oxime oxygen ozone paraffin pectin penicillin permanganate platinum porphyrin
    progesterone proline purine pyrite quartz quercetin quinine radon riboflavin rutile selenide serine
    serotonin silane silica silicate silicon silicone silver starch stearate sulfur tannin tantalum
    tartrate taurine telluride testosterone tetracycline threonine thymine tin titanate titania tryptophan
    tungsten tyrosine uracil urea urethane valine vanillin water xanthine xenon zeolite zinc zirconia"""
)
# A blurb may well call its article's glucose a sugar, so the guard does not hold it to these.
_CLASS_WORD = re.compile(
    r"""(?:sugar|carbohydrate|(?:phospho|glyco)?lipid)s?|phenolics
    |(?:\w*(?:flavon|terpen|caroten|propan|cannabin)|alkal|(?:cortico)?ster|lanthan)oids?""",
    re.VERBOSE | re.IGNORECASE,
)
_MODIFIER = re.compile(r"^(?:poly|homo|iso|nano|mono|di|tri|hydro|macro|deoxy|nor)(?=.{4})")
_ROOT = re.compile(
    r"meth[aoy]|eth(?:an|ox|yl)|prop(?:an|io|yl)|but(?:an|yl|yr)|(?:pent|hex|hept|oct|non|dec)an[eo]|alk[aeoy]"
    r"|benz|phen[aeoy]|naphth|phthal|chlor|brom|fluor|iod[aio]|sulf|phosph|nitr|carb|cyan|ox(?:id|al|an|o)|acet"
    r"|acryl|hydr(?:id|ox|az)|pyr(?:id|az|im|ro|uv)|piper|az[io]|thi[aou]|quino|succin|amin[eo]|amid"
)
_ENDING = re.compile(
    r"(?:[aeioy]ne|ole|ide|ate|ite|ile|in|(?:uc|s|x|l|nn|ph)an|urea|ether|ester|anal|enal|oxy|[^aeiou]o)$"
)
_TELLING_ENDING = re.compile(
    r"(?:yl|ene|yne|[^o]ol|ium|aldehyde|mycin|cillin|idine|caine|sterone|[co]oside|saccharide|(?:[crtlnbx])ose)$"
)
_LOOKALIKES = re.compile(
    r"""(?:onco|trans|pseudo|anti|uni)?gene|(?:ob)?scene|\w+(?:vene|[oi]cene(?<!ferrocene)(?<!locene))|holocene|hygiene
    |serene|\w*(?:control|protocol|symbol|dactyl|cotyl)|aerosol|cytosol|patrol|pistol|idol|enrol|sol|[fkmnp]mol
    |\w*(?:medium|equilibrium|bacterium|thelium|cardium|metrium|mycelium|cilium|sporium|podium|plasmodium|arium)
    |avium|primordium|premium|stadium|millennium|consortium|symposium|compendium|atrium|cranium|delirium|aquarium|clostridium
    |\w*close|lose|nose|p?rose|arose|diagnose|verbose|\w*examine|famine|magazine|alkaline|within|porcine
    |\w*(?:(?:fluor|chlor|brom|iod)inate|genate)|(?:de)?(?:meth|alk|acet|phosphor)ylate""",
    re.VERBOSE,
)
_SPELLINGS = (("sulph", "sulf"), ("aluminium", "aluminum"), ("caesium", "cesium"), ("haem", "hem"))


def is_formula(text: str) -> bool:
    """As InBr3, Cd1-xZnxSe, Fe(III) or Pd. `text` is folded."""
    if text in _CAPITAL_FORMULAS:
        return True
    is_acronym = re.fullmatch(r"[A-Z]+|[A-Z]{2,}s|[A-Z]y|[EIL]C50", text)
    return not is_acronym and text.lstrip("([")[:1].isupper() and bool(_FORMULA.fullmatch(text))


def is_class_word(word: str) -> bool:
    """As sugars or flavonoid."""
    return bool(_CLASS_WORD.fullmatch(word))


@lru_cache(maxsize=2**16)
def name_key(word: str) -> str:
    """One form for a name's singular and plural, its two spellings and its capital at a sentence's start."""
    word = word.lower()
    for british, american in _SPELLINGS:
        word = word.replace(british, american)
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s")


@lru_cache(maxsize=2**16)
def is_name_word(word: str) -> bool:
    """Whether a run of letters names a substance, a class of them or a group: ethanol, alkenes, methyl."""
    key = name_key(word)
    if key in _TRIVIAL_NAMES or _MODIFIER.sub("", key) in _TRIVIAL_NAMES:
        return True
    if len(key) < 4 or _LOOKALIKES.fullmatch(key):
        return False
    if _TELLING_ENDING.search(key):
        return True
    return bool(_ENDING.search(key)) and bool(_ROOT.search(key) or not (key[-1] == "o" or is_english(key)))
