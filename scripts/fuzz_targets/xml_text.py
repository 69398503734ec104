"""XML, whole and damaged, through pyexpat in pieces and through ElementTree."""

from random import Random
from xml.etree import ElementTree
from xml.parsers import expat

from . import mutate

ALLOWED = (expat.ExpatError, ElementTree.ParseError, LookupError, ValueError, RecursionError)
COMPARED = True

DECLARATIONS = ["", "", '<?xml version="1.0"?>\n', "<?xml version='1.0' encoding='utf-8' standalone='yes'?>"]
SUBSET = """<!ENTITY e "text &amp; more">|<!ENTITY f "<b>&e;</b>">|<!ENTITY g "&g;">|<!ELEMENT a (b?,(c,d)*)>
<!ELEMENT b (#PCDATA)>|<!ATTLIST a x CDATA "one" y NMTOKENS #IMPLIED>|<!NOTATION n SYSTEM "n">|<!-- note -->
<!ENTITY x SYSTEM "x.xml">|<?pi data?>""".replace("\n", "|").split("|")
TEXTS = ["text", " \r\n ", "é東𝄞", "&amp;&#65;&#x1D11E;", "<![CDATA[<&]]>", "<!-- c -->", "<?p d?>", "long text " * 9]
ATTRIBUTES = [' x="1"', " y=' a  &lt;\tb '", ' xmlns="urn:a"', ' xml:lang="é"', ' p:z=""']
PIECES = [piece.encode() for piece in [*"<>/&;#\"'=:!?[]-% \r\0x", "]]>", "--", "&e;", "<a>", "</a>", "\ufffe"]]
PIECES += [b"\xff", b"\xc3", b"\xed\xa0\x80"]
HANDLERS = """StartElement EndElement ProcessingInstruction Comment StartCdataSection EndCdataSection StartNamespaceDecl
EndNamespaceDecl XmlDecl StartDoctypeDecl EndDoctypeDecl EntityDecl ElementDecl AttlistDecl NotationDecl SkippedEntity
CharacterData""".split()


def element(random: Random, texts: list[str], depth: int) -> str:
    name = random.choice(["a", "b", "p:c", "né"])
    opening = "".join([name, ' xmlns:p="urn:p"' * (depth == 3), *random.sample(ATTRIBUTES, random.randint(0, 2))])
    parts = [
        element(random, texts, depth - 1) if depth and random.random() < 0.4 else random.choice(texts)
        for _ in range(random.randint(0, 4))
    ]
    return f"<{opening}>{''.join(parts)}</{name}>" if parts else f"<{opening}/>"


def generate(random: Random) -> tuple[bytes, int, bool]:
    subset = random.sample(SUBSET, random.choice([0, 0, 3, 7]))
    doctype = f"<!DOCTYPE a [{' '.join(subset)}]>" if subset else ""
    body = element(random, TEXTS + ["&e;", "&f;"] * bool(subset), 3)
    data = (random.choice(DECLARATIONS) + doctype + body).encode()
    data = mutate(random, data, PIECES) if random.random() < 0.7 else data
    return data, random.choice([1, 7, 1 << 20] if len(data) < 2000 else [1 << 20]), random.random() < 0.5


def run(case: tuple[bytes, int, bool]) -> object:
    data, step, has_namespaces = case
    parser = expat.ParserCreate(namespace_separator=" " if has_namespaces else None)
    events: list[tuple[object, ...]] = []
    for name in HANDLERS:
        setattr(parser, name + "Handler", lambda *args, name=name: events.append((name, *args)))
    try:
        for start in range(0, len(data), step):
            parser.Parse(data[start : start + step])
        parser.Parse(b"", True)
    except LookupError as error:
        # A declaration may be both malformed and in an unknown encoding.
        raise expat.ExpatError from error
    # Where text is cut into events depends on the pieces, and on the version of Expat.
    text = "".join(str(event[1]) for event in events if event[0] == "CharacterData")
    markup = [event for event in events if event[0] != "CharacterData"]
    return text, markup, ElementTree.tostring(ElementTree.fromstring(data))
