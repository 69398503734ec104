"""The tokens of XML 1.0, the errors that Expat numbers, and the content models of a DTD."""

import re

ERRORS = """NO_MEMORY out of memory
SYNTAX syntax error
NO_ELEMENTS no element found
INVALID_TOKEN not well-formed (invalid token)
UNCLOSED_TOKEN unclosed token
PARTIAL_CHAR partial character
TAG_MISMATCH mismatched tag
DUPLICATE_ATTRIBUTE duplicate attribute
JUNK_AFTER_DOC_ELEMENT junk after document element
PARAM_ENTITY_REF illegal parameter entity reference
UNDEFINED_ENTITY undefined entity
RECURSIVE_ENTITY_REF recursive entity reference
ASYNC_ENTITY asynchronous entity
BAD_CHAR_REF reference to invalid character number
BINARY_ENTITY_REF reference to binary entity
ATTRIBUTE_EXTERNAL_ENTITY_REF reference to external entity in attribute
MISPLACED_XML_PI XML or text declaration not at start of entity
UNKNOWN_ENCODING unknown encoding
INCORRECT_ENCODING encoding specified in XML declaration is incorrect
UNCLOSED_CDATA_SECTION unclosed CDATA section
EXTERNAL_ENTITY_HANDLING error in processing external entity reference
NOT_STANDALONE document is not standalone
UNEXPECTED_STATE unexpected parser state - please send a bug report
ENTITY_DECLARED_IN_PE entity declared in parameter entity
FEATURE_REQUIRES_XML_DTD requested feature requires XML_DTD support in Expat
CANT_CHANGE_FEATURE_ONCE_PARSING cannot change setting once parsing has begun
UNBOUND_PREFIX unbound prefix
UNDECLARING_PREFIX must not undeclare prefix
INCOMPLETE_PE incomplete markup in parameter entity
XML_DECL XML declaration not well-formed
TEXT_DECL text declaration not well-formed
PUBLICID illegal character(s) in public id
SUSPENDED parser suspended
NOT_SUSPENDED parser not suspended
ABORTED parsing aborted
FINISHED parsing finished
SUSPEND_PE cannot suspend in internal parameter entity
RESERVED_PREFIX_XML reserved prefix (xml) must not be undeclared or bound to another namespace name
RESERVED_PREFIX_XMLNS reserved prefix (xmlns) must not be declared or undeclared
RESERVED_NAMESPACE_URI prefix must not be bound to one of the reserved namespace names
INVALID_ARGUMENT invalid argument
NO_BUFFER a successful prior call to function XML_GetBuffer is required
AMPLIFICATION_LIMIT_BREACH limit on input amplification factor (from DTD and entities) breached"""
MESSAGES = dict(line.split(" ", 1) for line in ERRORS.splitlines())
CODES = {name: code for code, name in enumerate(MESSAGES, 1)}

PREDEFINED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
XML_NAMESPACE, XMLNS_NAMESPACE = "http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/"

S = r"[ \t\r\n]"
FORBIDDEN = r"\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
NAME_CHARACTER = r"[-.:\w\xb7\u0300-\u036f\u203f\u2040]"
NAME = rf"(?:[^\W\d]|:){NAME_CHARACTER}*+"
LITERAL = r"""(?:"[^"]*+"|'[^']*+')"""
_VALUE = rf"""(?:"[^"<{FORBIDDEN}]*+"|'[^'<{FORBIDDEN}]*+')"""
_ATTRIBUTES = rf"(?:{S}++{NAME}{S}*+={S}*+{_VALUE})*+"
_REFERENCE = rf"&(?:{NAME}|#[0-9]++|#x[0-9a-fA-F]++);"
_MARKUP = (
    rf"(?P<comment><!--(?:[^-{FORBIDDEN}]++|-(?!-))*+-->)"
    rf"|(?P<instruction><\?(?P<target>{NAME})(?:{S}++(?P<body>[^{FORBIDDEN}]*?))?\?>)"
)

CONTENT = re.compile(
    rf"(?P<text>(?:[^<&\]\r\n{FORBIDDEN}]++|\](?!\]>))++)|(?P<newline>\r\n?|\n)"
    rf"|(?P<start><(?P<name>{NAME})(?P<attributes>{_ATTRIBUTES}){S}*+/?>)|(?P<end></(?P<closed>{NAME}){S}*+>)"
    rf"|(?P<reference>{_REFERENCE})|(?P<section><!\[CDATA\[[^{FORBIDDEN}]*?\]\]>)|{_MARKUP}"
)
PROLOG = re.compile(
    rf"(?P<space>{S}++)|{_MARKUP}|(?P<parameter>%{NAME};)|(?P<subset_end>\]{S}*+>)"
    rf"|(?P<doctype><!DOCTYPE(?:[^\"'>\[]++|{LITERAL})*+[>\[])|(?P<condition><!\[[^\[]*+\[)|(?P<condition_end>\]\]>)"
    rf"|(?P<declaration><!(?:ELEMENT|ATTLIST|ENTITY|NOTATION)(?:[^\"'>]++|{LITERAL})*+>)"
)
# The longest text that could be the start of a token. It ends at the first character that cannot be right.
BEGINNING = re.compile(
    rf"<!--(?:[^-{FORBIDDEN}]++|-(?!-))*+-{{0,2}}|<!\[CDATA\[[^{FORBIDDEN}]*+|<!(?:-|\[[A-Z]*+|[A-Z]++(?:[^\"'<]++|{LITERAL})*+(?:[\"'](?s:.*))?)?"
    rf"|<\?(?:{NAME}(?:\?|{S}[^{FORBIDDEN}]*+)?)?|</(?:{NAME}{S}*+)?"
    rf"|<(?:{NAME}{_ATTRIBUTES}(?:{S}++{NAME}{S}*+(?:={S}*+(?:\"[^\"<{FORBIDDEN}]*+|'[^'<{FORBIDDEN}]*+)?)?|{S}*+/?))?"
    rf"|[&%](?:{NAME}|#x[0-9a-fA-F]*+|#[0-9]*+)?|\]\]?{S}*+|"
)
ATTRIBUTE = re.compile(rf"({NAME}){S}*+={S}*+({LITERAL})")
ATTRIBUTE_PART = re.compile(rf"{_REFERENCE}|\r\n|[&<\t\r\n]")
ENTITY_PART = re.compile(rf"{_REFERENCE}|%{NAME};|\r\n?|[&%]")
WORD = re.compile(rf"{S}++|{LITERAL}|(?:<!|#|%)?{NAME_CHARACTER}++;?|.", re.DOTALL)
IS_NAME = re.compile(NAME).fullmatch
IS_PUBLIC_ID = re.compile(r"[-a-zA-Z0-9 \r\n'()+,./:=?;!*#@$_%]*").fullmatch
XML_DECLARATION = re.compile(
    rf"<\?xml(?:{S}+version{S}*={S}*(['\"])([-.\w]*)\1)?(?:{S}+encoding{S}*={S}*(['\"])([A-Za-z][-.\w]*)\3)?"
    rf"(?:{S}+standalone{S}*={S}*(['\"])(yes|no)\5)?{S}*\?>"
)

CONTENT_TYPES = ["EMPTY", "ANY", "MIXED", "NAME", "CHOICE", "SEQ"]
QUANTIFIERS = {"": "NONE", "?": "OPT", "*": "REP", "+": "PLUS"}
Model = tuple[int, int, str | None, tuple["Model", ...]]


class Malformed(Exception):
    """An error by its name, this far into the current token."""

    def __init__(self, name: str, offset: int = 0) -> None:
        self.name, self.offset = name, offset


class Words:
    """The words of a declaration, taken one at a time."""

    def __init__(self, text: str) -> None:
        self.rest = [(word[0], word.start()) for word in WORD.finditer(text) if not word[0].isspace()][::-1]
        self.rest.insert(0, ("", len(text)))

    def peek(self) -> str:
        return self.rest[-1][0]

    def require(self, condition: object) -> str:
        if not condition or not self.peek():
            raise Malformed("SYNTAX", self.rest[-1][1])
        return self.rest.pop()[0]

    def take(self, *choices: str) -> str:
        return self.rest.pop()[0] if self.peek() in choices else ""

    def expect(self, *choices: str) -> str:
        return self.require(self.peek() in choices)

    def name(self) -> str:
        return self.require(IS_NAME(self.peek()))

    def has_literal(self) -> bool:
        return self.peek().startswith(("'", '"'))

    def literal(self) -> str:
        return self.require(self.has_literal())[1:-1]

    def external_id(self, may_lack_system: bool = False) -> tuple[str | None, str | None]:
        """The system and the public identifier, if they are here."""
        public, offset = None, self.rest[-1][1]
        keyword = self.take("SYSTEM", "PUBLIC")
        if keyword == "PUBLIC":
            if not IS_PUBLIC_ID(public := self.literal()):
                raise Malformed("PUBLICID", offset)
            public = " ".join(public.split())
        has_system = keyword and (self.has_literal() or not (public and may_lack_system))
        return self.literal() if has_system else None, public

    def model(self) -> Model:
        name, children = None, []
        if kind := self.take("EMPTY", "ANY"):
            pass
        elif self.take("("):
            is_mixed = self.take("#PCDATA")
            children = [] if is_mixed else [self.model()]
            separator = self.peek() if self.peek() in ("|", ",") else ","
            while self.take(separator):
                children.append(self.model())
            self.expect(")")
            kind = "MIXED" if is_mixed else "CHOICE" if separator == "|" else "SEQ"
        else:
            kind, name = "NAME", self.name()
        return CONTENT_TYPES.index(kind) + 1, list(QUANTIFIERS).index(self.take("?", "*", "+")), name, tuple(children)


def character(reference: str) -> str:
    digits = reference[2:-1].lstrip("x0")[:9] or "0"
    code = int(digits, 16 if reference[2] == "x" else 10)
    if code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0x10000 <= code < 0x110000:
        return chr(code)
    raise Malformed("BAD_CHAR_REF")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
