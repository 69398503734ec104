"""What each token of an XML document means: elements, namespaces, entities and declarations."""

import re
from _xml_syntax import (
    ATTRIBUTE,
    ATTRIBUTE_PART,
    CONTENT,
    ENTITY_PART,
    PREDEFINED,
    PROLOG,
    WORD,
    XML_DECLARATION,
    XML_NAMESPACE,
    XMLNS_NAMESPACE,
    Malformed,
    Words,
    character,
    unix_lines,
)
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

Token = re.Match[str]

# Entities may expand a document a hundredfold, or to 8 MiB.
_AMPLIFICATION, _FREE_EXPANSION = 100, 8 << 20
_ATTRIBUTE_TYPES = ("CDATA", "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS")


class Entity(NamedTuple):
    value: str | None
    base: str | None
    system: str | None
    public: str | None
    notation: str | None


class Definitions:
    """What the DTD has declared. The parsers of external entities share it."""

    def __init__(self) -> None:
        # The names of parameter entities start with %.
        self.entities: dict[str, Entity] = {}
        # For each element's attributes: the default, and whether the type is CDATA.
        self.attributes: dict[str, dict[str, tuple[str | None, bool]]] = {}
        self.open: set[str] = set()
        self.is_standalone = self.may_be_incomplete = self.is_abandoned = False
        self.read = self.expanded = 0


class Document:
    """Reports tokens to the handlers of a parser."""

    def __init__(self, parser: Any, separator: str | None) -> None:
        self.parser, self.separator = parser, separator
        self.definitions = Definitions()
        self.namespaces: dict[str | None, str | None] = {"xml": XML_NAMESPACE}
        # Each open element's name as written and as reported, and the bindings that it hides.
        self.elements: list[tuple[str, str, dict[str | None, str | None]]] = []
        self.floor = 0
        self.stage = "prolog"
        self.is_external = self.has_doctype = self.uses_foreign_dtd = False
        self.external_subset: Entity | None = None
        self.reads_parameters = 0
        self.base: str | None = None
        self.held: list[str] = []
        self.held_size = 0

    def flush(self) -> None:
        text, self.held, self.held_size = "".join(self.held), [], 0
        if text and self.parser.CharacterDataHandler:
            self.parser.CharacterDataHandler(text)

    def report(self, event: str, source: str, *details: object) -> Any:
        """Call a handler. Without one, the default handler gets the source."""
        if handler := getattr(self.parser, event + "Handler"):
            self.flush()
            return handler(*details)
        if source and (default := self.parser.DefaultHandler or self.parser.DefaultHandlerExpand):
            self.flush()
            default(source)
        return None

    def pass_on(self, source: str) -> None:
        self.report("Default", source, source)

    def declare(self, event: str, source: str, *details: object) -> None:
        """`report`, for a declaration, which the default handler gets a word at a time."""
        if getattr(self.parser, event + "Handler"):
            self.report(event, "", *details)
        else:
            for word in WORD.findall(source):
                self.pass_on(word)

    def intern(self, name: str) -> str:
        known = self.parser.intern
        return name if known is None else known.setdefault(name, name)

    def characters(self, text: str, source: str) -> None:
        parser = self.parser
        if not (parser.buffer_text and parser.CharacterDataHandler):
            self.report("CharacterData", source, text)
            return
        size = len(text) if text.isascii() else len(text.encode())
        if self.held_size + size > parser.buffer_size:
            self.flush()
        self.held.append(text)
        self.held_size += size
        if size > parser.buffer_size:
            self.flush()

    def on_text(self, token: Token) -> None:
        self.characters(token[0], token[0])

    def on_newline(self, token: Token) -> None:
        self.characters(token[0] if self.definitions.open and not self.is_external else "\n", token[0])

    def on_space(self, token: Token) -> None:
        self.pass_on(token[0])

    def on_section(self, token: Token) -> None:
        self.report("StartCdataSection", "<![CDATA[")
        for part in re.findall(r"[^\r\n]+|\r\n?|\n", token[0][9:-3]):
            self.characters(unix_lines(part), part)
        self.report("EndCdataSection", "]]>")

    def on_comment(self, token: Token) -> None:
        self.report("Comment", token[0], unix_lines(token[0][4:-3]))

    def on_instruction(self, token: Token) -> None:
        target = token["target"]
        if target == "xml":
            raise Malformed("JUNK_AFTER_DOC_ELEMENT" if self.stage == "epilog" else "MISPLACED_XML_PI")
        if target.lower() == "xml":
            raise Malformed("INVALID_TOKEN", 5)
        self.report("ProcessingInstruction", token[0], self.intern(target), unix_lines(token["body"] or ""))

    def on_xml_declaration(self, token: Token) -> None:
        parts = XML_DECLARATION.fullmatch(token[0])
        if not parts or parts[4 if self.is_external else 2] is None:
            raise Malformed("TEXT_DECL" if self.is_external else "XML_DECL", parts.end(0) - 2 if parts else 6)
        self.definitions.is_standalone |= parts[6] == "yes"
        self.report("XmlDecl", token[0], parts[2], parts[4], int(parts[6] == "yes") if parts[6] else -1)

    def attribute_value(self, text: str, is_cdata: bool = True) -> str:
        value = ATTRIBUTE_PART.sub(self.attribute_part, text)
        return value if is_cdata else " ".join(filter(None, value.split(" ")))

    def attribute_part(self, token: Token) -> str:
        part, name = token[0], token[0][1:-1]
        if part.isspace() or name in PREDEFINED:
            return PREDEFINED.get(name, " ")
        if not name:
            raise Malformed("INVALID_TOKEN")
        if name.startswith("#"):
            return character(part)
        if not (entity := self.find(name)):
            return ""
        if entity.value is None:
            raise Malformed("ATTRIBUTE_EXTERNAL_ENTITY_REF")
        with self.expanding(name, entity):
            return self.attribute_value(entity.value)

    def qualify(self, name: str, is_element: bool) -> str:
        prefix, colon, local = name.rpartition(":")
        if self.separator is None or not (colon or is_element):
            return self.intern(name)
        if colon and (not prefix or not local or ":" in prefix):
            raise Malformed("INVALID_TOKEN", 1 + name.rindex(":"))
        if not (uri := self.namespaces.get(prefix or None)):
            if colon:
                raise Malformed("UNBOUND_PREFIX")
            return self.intern(name)
        return self.intern(self.separator.join([uri, local, prefix] if colon and self.parser.namespace_prefixes else [uri, local]))

    def bind(self, prefix: str | None, uri: str) -> None:
        if prefix and not uri:
            raise Malformed("UNDECLARING_PREFIX")
        if prefix == "xmlns" or (prefix == "xml" and uri != XML_NAMESPACE):
            raise Malformed(f"RESERVED_PREFIX_{prefix}".upper())
        if prefix != "xml" and uri in (XML_NAMESPACE, XMLNS_NAMESPACE):
            raise Malformed("RESERVED_NAMESPACE_URI")
        if self.separator and self.separator in uri and not re.fullmatch(r"[-\w%.~:/?#\[\]@!$&'()*+,;=]", self.separator):
            raise Malformed("SYNTAX")
        self.namespaces[prefix] = uri or None
        self.report("StartNamespaceDecl", "", prefix, uri or None)

    def read_attributes(self, token: Token, hidden: dict[str | None, str | None]) -> dict[str, str]:
        declared, written = self.definitions.attributes.get(token["name"], {}), {}
        for match in ATTRIBUTE.finditer(token.string, *token.span("attributes")):
            if (name := match[1]) in written:
                raise Malformed("DUPLICATE_ATTRIBUTE", match.start() - token.start())
            written[name] = self.attribute_value(match[2][1:-1], name not in declared or declared[name][1])
        defaults = {name: value for name, (value, _) in declared.items() if value is not None and name not in written}
        attributes = written | defaults
        for name in [name for name in attributes if self.separator is not None and name.partition(":")[0] == "xmlns"]:
            hidden[name[6:] or None] = self.namespaces.get(name[6:] or None)
            self.bind(name[6:] or None, attributes.pop(name))
        reported = [name for name in attributes if name in written or not self.parser.specified_attributes]
        qualified = {self.qualify(name, False): attributes[name] for name in reported}
        if len(qualified) < len(reported):
            raise Malformed("DUPLICATE_ATTRIBUTE")
        return qualified

    def on_start(self, token: Token) -> None:
        hidden: dict[str | None, str | None] = {}
        attributes = self.read_attributes(token, hidden) if token["attributes"] or self.definitions.attributes else {}
        name, is_empty = self.qualify(token["name"], True), token[0].endswith("/>")
        self.elements.append((token["name"], name, hidden))
        shown = [part for pair in attributes.items() for part in pair] if self.parser.ordered_attributes else attributes
        self.report("StartElement", "" if is_empty and self.parser.EndElementHandler else token[0], name, shown)

    def close_if_empty(self, token: Token) -> None:
        if token.lastgroup == "start" and token[0].endswith("/>"):
            self.close_element("")

    def on_end(self, token: Token) -> None:
        if len(self.elements) == self.floor:
            raise Malformed("ASYNC_ENTITY")
        if token["closed"] != self.elements[-1][0]:
            raise Malformed("TAG_MISMATCH", 2)
        self.close_element(token[0])

    def close_element(self, source: str) -> None:
        _, name, hidden = self.elements.pop()
        self.report("EndElement", source, name)
        for prefix in reversed(hidden):
            self.report("EndNamespaceDecl", "", prefix)
            self.namespaces[prefix] = hidden[prefix]
        if not self.elements and not self.is_external:
            self.stage = "epilog"

    def find(self, name: str) -> Entity | None:
        """An entity. It may be missing only if part of the DTD has not been read."""
        definitions = self.definitions
        entity = definitions.entities.get(name)
        if not entity and (definitions.is_standalone or not definitions.may_be_incomplete):
            raise Malformed("UNDEFINED_ENTITY")
        if entity and entity.notation:
            raise Malformed("BINARY_ENTITY_REF")
        return entity

    @contextmanager
    def expanding(self, name: str, entity: Entity) -> Iterator[None]:
        definitions = self.definitions
        definitions.expanded += len(entity.value or "")
        if name in definitions.open:
            raise Malformed("RECURSIVE_ENTITY_REF")
        if definitions.expanded > max(_FREE_EXPANSION, _AMPLIFICATION * definitions.read):
            raise Malformed("AMPLIFICATION_LIMIT_BREACH")
        definitions.open.add(name)
        try:
            yield
        finally:
            definitions.open.remove(name)

    def expand(self, name: str, entity: Entity, source: str) -> None:
        is_parameter = name.startswith("%")
        with self.expanding(name, entity):
            if entity.value is None:
                details = (None if is_parameter else name, entity.base, entity.system, entity.public)
                if not self.report("ExternalEntityRef", source, *details) and self.parser.ExternalEntityRefHandler:
                    raise Malformed("EXTERNAL_ENTITY_HANDLING")
                return
            at, floor, self.floor = 0, self.floor, len(self.elements)
            while at < len(entity.value):
                if not (token := (PROLOG if is_parameter else CONTENT).match(entity.value, at)):
                    raise Malformed("INCOMPLETE_PE" if is_parameter else "INVALID_TOKEN")
                getattr(self, f"on_{token.lastgroup}")(token)
                self.close_if_empty(token)
                at = token.end()
            if len(self.elements) != self.floor:
                raise Malformed("ASYNC_ENTITY")
            self.floor = floor

    def on_reference(self, token: Token) -> None:
        source, name = token[0], token[0][1:-1]
        if name in PREDEFINED or name.startswith("#"):
            self.characters(PREDEFINED.get(name) or character(source), source)
        elif (entity := self.find(name)) and not (entity.value is not None and self.parser.DefaultHandler):
            self.expand(name, entity, source)
        else:
            self.report("SkippedEntity", source, name, 0)

    def wants_parameters(self) -> bool:
        return self.reads_parameters > int(self.definitions.is_standalone)

    def note_outside_markup(self) -> None:
        self.definitions.may_be_incomplete = True
        if not self.definitions.is_standalone and self.parser.NotStandaloneHandler and not self.report("NotStandalone", ""):
            raise Malformed("NOT_STANDALONE")

    def on_parameter(self, token: Token) -> None:
        definitions, name = self.definitions, token[0][:-1]
        self.note_outside_markup()
        entity = definitions.entities.get(name) if self.wants_parameters() else None
        if entity and (entity.value is not None or self.parser.ExternalEntityRefHandler):
            self.expand(name, entity, token[0])
            return
        # What was not read might override the declarations that follow.
        definitions.is_abandoned = not definitions.is_standalone
        if self.wants_parameters() and not entity:
            self.report("SkippedEntity", token[0], name[1:], 1)
        else:
            self.pass_on(token[0])

    def on_doctype(self, token: Token) -> None:
        words = Words(token[0])
        words.require(self.stage == "prolog" and not self.has_doctype)
        name, (system, public) = words.name(), words.external_id()
        has_subset, self.has_doctype = words.expect("[", ">") == "[", True
        if system is not None:
            self.external_subset = Entity(None, self.base, system, public, None)
            self.note_outside_markup()
        self.declare("StartDoctypeDecl", token[0], self.intern(name), system, public, int(has_subset))
        self.stage = "subset"
        if not has_subset:
            self.end_doctype("")

    def on_subset_end(self, token: Token) -> None:
        self.end_doctype("" if self.parser.StartDoctypeDeclHandler else token[0])

    def end_doctype(self, source: str) -> None:
        self.read_external_subset()
        self.stage = "prolog"
        self.declare("EndDoctypeDecl", source)

    def read_external_subset(self) -> None:
        subset = self.external_subset or (Entity(None, self.base, None, None, None) if self.uses_foreign_dtd else None)
        self.external_subset, self.uses_foreign_dtd = None, False
        if subset and self.wants_parameters():
            self.definitions.may_be_incomplete = True
            self.expand("%", subset, "")

    def on_condition(self, token: Token) -> None:
        if not self.is_external:
            raise Malformed("SYNTAX")
        keyword = self.substitute_parameters(token[0][3:-1]).strip()
        self.stage = {"INCLUDE": "subset", "IGNORE": "ignored"}.get(keyword, "")
        if not self.stage:
            raise Malformed("SYNTAX")

    def on_condition_end(self, token: Token) -> None:
        if not self.is_external:
            raise Malformed("SYNTAX")

    def substitute_parameters(self, text: str) -> str:
        words = WORD.findall(text)
        return "".join(f" {self.entity_value(word)} " if word[0] + word[-1] == "%;" else word for word in words)

    def entity_value(self, text: str) -> str:
        return ENTITY_PART.sub(self.entity_part, text)

    def entity_part(self, token: Token) -> str:
        part = token[0]
        if part in ("&", "%"):
            raise Malformed("INVALID_TOKEN")
        if not part.startswith("%"):
            return character(part) if part.startswith("&#") else unix_lines(part)
        if not self.is_external and not self.definitions.open:
            raise Malformed("PARAM_ENTITY_REF")
        if not (entity := self.definitions.entities.get(part[:-1])):
            return ""
        with self.expanding(part[:-1], entity):
            return self.entity_value(entity.value or "")

    def on_declaration(self, token: Token) -> None:
        words = Words(self.substitute_parameters(token[0]) if self.is_external else token[0])
        keyword = words.expect("<!ELEMENT", "<!NOTATION", "<!ATTLIST", "<!ENTITY")
        if keyword == "<!ELEMENT":
            self.declare("ElementDecl", token[0], self.intern(words.name()), words.model())
        elif keyword == "<!NOTATION":
            self.declare("NotationDecl", token[0], self.intern(words.name()), self.base, *words.external_id(True))
        elif self.definitions.is_abandoned:
            self.pass_on(token[0])
            return
        elif keyword == "<!ATTLIST":
            self.declare_attributes(words, token[0])
        else:
            self.declare_entity(words, token[0])
        words.expect(">")

    def declare_attributes(self, words: Words, source: str) -> None:
        element = words.name()
        while words.peek() != ">":
            name = words.name()
            if not (kind := words.take(*_ATTRIBUTE_TYPES)):
                kind = words.take("NOTATION") + words.expect("(")
                while not kind.endswith(")"):
                    kind += words.require(True) + words.expect("|", ")")
            rule = words.take("#REQUIRED", "#IMPLIED", "#FIXED")
            default = self.attribute_value(words.literal(), kind == "CDATA") if rule in ("", "#FIXED") else None
            self.definitions.attributes.setdefault(element, {}).setdefault(name, (default, kind == "CDATA"))
            self.declare("AttlistDecl", source, element, name, kind, default, int(rule in ("#REQUIRED", "#FIXED")))
            source = ""

    def declare_entity(self, words: Words, source: str) -> None:
        percent, name = words.take("%"), words.name()
        system, public = words.external_id()
        value = self.entity_value(words.literal()) if system is None else None
        notation = words.name() if system is not None and not percent and words.take("NDATA") else None
        entity = Entity(value, self.base, system, public, notation)
        if percent + name in PREDEFINED or self.definitions.entities.setdefault(percent + name, entity) is not entity:
            self.pass_on(source)
        elif notation and self.parser.UnparsedEntityDeclHandler:
            self.report("UnparsedEntityDecl", "", name, *entity[1:])
        else:
            self.declare("EntityDecl", source, name, len(percent), *entity)
