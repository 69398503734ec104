"""An XML parser with Expat's interface. This module feeds it; _xml_document interprets the tokens."""

import codecs
import re
import sys
from _xml_document import Document
from _xml_syntax import BEGINNING, CODES, CONTENT, CONTENT_TYPES, IS_NAME, MESSAGES, PROLOG, QUANTIFIERS, Malformed
from operator import index
from types import ModuleType
from typing import Any, NoReturn

# The release of Expat whose behaviour this follows.
version_info = (2, 5, 0)
EXPAT_VERSION = "expat_2.5.0"
native_encoding = "UTF-8"
features = [("XML_DTD", 0), ("XML_NS", 0)]
XML_PARAM_ENTITY_PARSING_NEVER, XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE, XML_PARAM_ENTITY_PARSING_ALWAYS = range(3)

errors = sys.modules["pyexpat.errors"] = ModuleType("pyexpat.errors", "The messages and the numbers of errors.")
vars(errors).update({f"XML_ERROR_{name}": message for name, message in MESSAGES.items()})
vars(errors).update(codes={MESSAGES[name]: code for name, code in CODES.items()}, messages=dict(enumerate(MESSAGES.values(), 1)))
model = sys.modules["pyexpat.model"] = ModuleType("pyexpat.model", "The numbers in content models.")
vars(model).update({f"XML_CTYPE_{name}": number for number, name in enumerate(CONTENT_TYPES, 1)})
vars(model).update({f"XML_CQUANT_{name}": number for number, name in enumerate(QUANTIFIERS.values())})

_EVENTS = (
    "StartElement EndElement ProcessingInstruction CharacterData UnparsedEntityDecl NotationDecl StartNamespaceDecl "
    "EndNamespaceDecl Comment StartCdataSection EndCdataSection Default NotStandalone ExternalEntityRef "
    "StartDoctypeDecl EndDoctypeDecl EntityDecl XmlDecl ElementDecl AttlistDecl SkippedEntity"
)
_HANDLERS = (*(event + "Handler" for event in _EVENTS.split()), "DefaultHandlerExpand")
_FLAGS = ("buffer_text", "namespace_prefixes", "ordered_attributes", "specified_attributes")
_SIGNATURES = {b"\xef\xbb": "utf-8", b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]*?\sencoding\s*=\s*['\"]([A-Za-z][-.\w]*)")
_CONDITION_BRACKET = re.compile(r"<!\[|\]\]>")
# Expat reports text that it has to convert in pieces of this size.
_CONVERTED_PIECE = 1024
_MISCELLANY = ("space", "comment", "instruction")


class ExpatError(Exception):
    __module__ = "xml.parsers.expat"
    code: int
    lineno: int
    offset: int


error = ExpatError


def ErrorString(code: int, /) -> str | None:
    """Return the message of an error number."""
    return dict(enumerate(MESSAGES.values(), 1)).get(code)


def _as_surrogates(problem: UnicodeError) -> tuple[str, int]:
    """Undecodable bytes become a character that no token may hold."""
    assert isinstance(problem, UnicodeDecodeError)
    return "\udfff" if "end of data" in problem.reason or "truncated" in problem.reason else "\ud800", problem.end


codecs.register_error("pyexpat", _as_surrogates)


class _Input:
    """The text that has come and is not yet parsed, and where in the document it is."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = encoding
        self.decoder: codecs.IncrementalDecoder | None = None
        self.head, self.text = b"", ""
        # The current token, and the last place whose line, column and byte index were worked out.
        self.at = self.counted = 0
        self.line, self.column, self.byte = 1, 0, 0
        self.is_at_start = True

    def choose_encoding(self) -> str:
        declared = _DECLARED_ENCODING.match(self.head)
        signature = _SIGNATURES.get(self.head[:2]) or {0: "utf-16-be", 1: "utf-16-le"}.get(self.head.find(0))
        if signature or not (name := self.encoding or (declared and declared[1].decode())):
            return signature or "utf-8"
        known = codecs.lookup(name).name
        if known in ("utf-16", "utf-16-le", "utf-16-be") and not self.encoding:
            raise Malformed("INCORRECT_ENCODING")
        if not known.startswith(("utf-8", "utf-16")):
            table = bytes(range(256)).decode(name, "replace")
            if len(table) != 256:
                raise ValueError("multi-byte encodings are not supported")
            if any(table[byte] != chr(byte) for byte in b"<>&;=\"'?!/#%[]azAZ09 \n"):
                raise Malformed("UNKNOWN_ENCODING")
        return known

    def add(self, data: bytes, is_final: bool) -> None:
        if not self.decoder:
            data = self.head = self.head + data
            if not is_final and b">" not in data and b"<?xml".startswith(data[:5]) or (len(data) < 2 and not is_final):
                return
            self.encoding = self.choose_encoding()
            self.decoder = codecs.getincrementaldecoder(self.encoding)("pyexpat")
        self.locate()
        self.text, self.at, self.counted = self.text[self.at :] + self.decoder.decode(data, is_final), 0, 0
        if self.is_at_start and self.text.startswith("\ufeff"):
            self.at = 1

    def encoded(self, text: str) -> bytes:
        return text.encode(self.encoding or "utf-8", "replace")

    def locate(self) -> tuple[int, int, int]:
        passed, self.counted = self.text[self.counted : self.at], self.at
        *lines, last = passed.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self.line += len(lines)
        self.column = len(last) + (0 if lines else self.column)
        self.byte += len(self.encoded(passed))
        return self.line, self.column, self.byte


class xmlparser:
    """Parses a document piece by piece, and calls a handler for each thing in it."""

    __slots__ = (*_HANDLERS, *_FLAGS, "ErrorCode", "_document", "_input", "_is_busy", "buffer_size", "intern")
    buffer_size: int
    ErrorCode: int

    def __init__(self, encoding: str | None, separator: str | None, intern: dict[str, str] | None) -> None:
        self._document, self._input, self._is_busy = Document(self, separator), _Input(encoding), False
        self.intern, self.buffer_size, self.ErrorCode = intern, 8192, 0
        for name in _HANDLERS + _FLAGS:
            object.__setattr__(self, name, None if name in _HANDLERS else False)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "buffer_size":
            if not isinstance(value, int):
                raise TypeError("buffer_size must be an integer")
            if not 0 < value < 1 << 31:
                raise ValueError("buffer_size must be greater than zero" if value <= 0 else "buffer_size is too large")
        value = bool(value) if name in _FLAGS else value
        if name in ("buffer_size", "buffer_text", "CharacterDataHandler") and getattr(self, name, value) != value:
            self._document.flush()
        if name in ("DefaultHandler", "DefaultHandlerExpand"):
            object.__setattr__(self, "DefaultHandlerExpand" if name == "DefaultHandler" else "DefaultHandler", None)
        object.__setattr__(self, name, value)

    CurrentLineNumber = ErrorLineNumber = property(lambda self: self._input.locate()[0])
    CurrentColumnNumber = ErrorColumnNumber = property(lambda self: self._input.locate()[1])
    CurrentByteIndex = ErrorByteIndex = property(lambda self: self._input.locate()[2])
    buffer_used = property(lambda self: self._document.held_size)

    def _fail(self, code: int) -> NoReturn:
        self.ErrorCode = code
        line, column, _ = self._input.locate()
        problem = ExpatError(f"{ErrorString(code)}: line {line}, column {column}")
        problem.code, problem.lineno, problem.offset = code, line, column
        raise problem from None

    def _parse_content(self, is_final: bool) -> None:
        source, document = self._input, self._document
        text = source.text
        # What follows these could make them part of another token.
        end = len(text) if is_final else len(text) - len(text[-2:]) + len(text[-2:].rstrip("]\r"))
        while document.stage == "content" and (token := CONTENT.match(text, source.at, end)):
            if token[0] == "\r" and text.startswith("\n", token.end()):
                break
            if token.lastgroup == "text" and source.encoding != "utf-8":
                token = CONTENT.match(text, source.at, min(token.end(), source.at + _CONVERTED_PIECE)) or token
            getattr(document, f"on_{token.lastgroup}")(token)
            source.at, source.is_at_start = token.end(), False
            document.close_if_empty(token)

    def _skip_ignored(self) -> bool:
        depth = 1
        for bracket in _CONDITION_BRACKET.finditer(self._input.text, self._input.at):
            depth += 1 if bracket[0] == "<![" else -1
            if depth == 0:
                self._input.at, self._document.stage = bracket.end(), "subset"
                return True
        return False

    def _step(self, is_final: bool) -> bool:
        """Parse some tokens, and say whether there may be more."""
        source, document = self._input, self._document
        stage, token = document.stage, PROLOG.match(source.text, source.at)
        if stage == "ignored":
            return self._skip_ignored()
        if token and source.is_at_start and token["target"] == "xml":
            document.on_xml_declaration(token)
        elif stage == "content":
            self._parse_content(is_final)
            return document.stage != stage
        elif not token:
            if stage != "prolog" or not (source.text.startswith("<", source.at) and IS_NAME(source.text[source.at + 1 : source.at + 2])):
                return False
            document.read_external_subset()
            document.stage = "content"
            return True
        elif token[0].endswith("\r") and token.end() == len(source.text) and not is_final:
            return False
        elif token.lastgroup in _MISCELLANY or stage == ("prolog" if token.lastgroup == "doctype" else "subset"):
            getattr(document, f"on_{token.lastgroup}")(token)
        else:
            raise Malformed("JUNK_AFTER_DOC_ELEMENT" if stage == "epilog" else "SYNTAX")
        source.at, source.is_at_start = token.end(), False
        return True

    def _check_rest(self, is_final: bool) -> None:
        """What is left must be the start of a token, and at the end of the input nothing may be."""
        document, rest = self._document, self._input.text[self._input.at :]
        beginning = BEGINNING.match(rest)
        size = beginning.end() if beginning else 0
        if document.stage == "ignored" or rest.strip() == "":
            size = len(rest)
        if document.stage == "epilog" and (IS_NAME(rest.removeprefix("<")[:1]) or rest.startswith("</")):
            raise Malformed("JUNK_AFTER_DOC_ELEMENT")
        if rest[size:] == "\udfff":
            raise Malformed("PARTIAL_CHAR" if self._input.encoding == "utf-8" else "UNCLOSED_TOKEN")
        if size < len(rest):
            if document.stage != "content" and (word := re.match(r"[-.:\w]+([\s>,|)\[%]|$)?", rest)):
                raise Malformed("INVALID_TOKEN", word.end()) if word[1] is None else Malformed("SYNTAX")
            raise Malformed("INVALID_TOKEN", size)
        if not is_final:
            return
        if rest:
            raise Malformed("UNCLOSED_CDATA_SECTION", size) if rest.startswith("<![CDATA[") else Malformed("UNCLOSED_TOKEN")
        if document.elements if document.is_external else document.stage != "epilog":
            raise Malformed("ASYNC_ENTITY" if document.is_external else "NO_ELEMENTS")
        document.stage = "finished"

    def Parse(self, data: str | bytes, isfinal: bool = False, /) -> int:
        """Parse the next piece of the document."""
        source, document = self._input, self._document
        if isinstance(data, str) and not source.decoder:
            source.encoding = "utf-8"
        data = data.encode() if isinstance(data, str) else bytes(memoryview(data))
        if self.ErrorCode or document.stage == "finished":
            self._fail(self.ErrorCode or CODES["FINISHED"])
        document.definitions.read += len(data)
        self._is_busy = True
        try:
            source.add(data, isfinal)
            while self._step(isfinal):
                pass
            self._check_rest(isfinal)
        except Malformed as problem:
            source.at += problem.offset
            self._fail(CODES[problem.name])
        except BaseException:
            self.ErrorCode = CODES["ABORTED"]
            raise
        finally:
            self._is_busy = False
        document.flush()
        return 1

    def ParseFile(self, file: Any, /) -> int:
        """Parse all that a binary file holds."""
        if not hasattr(file, "read"):
            raise TypeError("argument must have 'read' attribute")
        while True:
            data = file.read(1 << 16)
            if not isinstance(data, bytes | bytearray):
                raise TypeError(f"read() did not return a bytes object (type={type(data).__name__})")
            self.Parse(bytes(data), not data)
            if not data:
                return 1

    def SetBase(self, base: str, /) -> None:
        """Set the base for relative system identifiers."""
        _check_text("SetBase", "argument", base, "str")
        self._document.base = base

    def GetBase(self) -> str | None:
        """Return the base for relative system identifiers."""
        return self._document.base

    def GetInputContext(self) -> bytes | None:
        """Return the input from the current event on."""
        return self._input.encoded(self._input.text[self._input.at :]) if self._is_busy else None

    def SetParamEntityParsing(self, flag: int, /) -> int:
        """Say when parameter entities and the external DTD are read."""
        if self._input.decoder:
            return 0
        self._document.reads_parameters = index(flag)
        return 1

    def UseForeignDTD(self, flag: bool = True, /) -> None:
        """Ask for an external DTD even if the document names none."""
        if self._input.decoder:
            self._fail(CODES["CANT_CHANGE_FEATURE_ONCE_PARSING"])
        self._document.uses_foreign_dtd = bool(flag)

    def SetReparseDeferralEnabled(self, flag: bool, /) -> None:
        """Do nothing: each piece is parsed as soon as it comes."""

    def GetReparseDeferralEnabled(self) -> bool:
        """Return False."""
        return False

    def ExternalEntityParserCreate(self, context: str | None, encoding: str | None = None, /) -> "xmlparser":
        """Return a parser for an external entity, with this one's handlers and declarations."""
        own, child = self._document, xmlparser(encoding, self._document.separator, self.intern)
        for name in (*_HANDLERS, *_FLAGS, "buffer_size"):
            object.__setattr__(child, name, getattr(self, name))
        document = child._document
        document.definitions, document.namespaces, document.reads_parameters = own.definitions, own.namespaces, own.reads_parameters
        document.is_external, document.stage = True, "subset" if context is None else "content"
        return child


XMLParserType = xmlparser
_OWN_DICT: Any = object()


def _check_text(function: str, argument: str, value: object, wanted: str) -> None:
    if not isinstance(value, str) and not (value is None and wanted.endswith("None")):
        raise TypeError(f"{function}() {argument} must be {wanted}, not {type(value).__name__}")


def ParserCreate(encoding: str | None = None, namespace_separator: str | None = None, intern: Any = _OWN_DICT) -> xmlparser:
    """Return a new parser. With a separator, it joins each name to its namespace."""
    _check_text("ParserCreate", "argument 'encoding'", encoding, "str or None")
    _check_text("ParserCreate", "argument 'namespace_separator'", namespace_separator, "str or None")
    if namespace_separator and len(namespace_separator) > 1:
        raise ValueError("namespace_separator must be at most one character, omitted, or None")
    if intern is not _OWN_DICT and not isinstance(intern, dict | None):
        raise TypeError("intern must be a dictionary")
    return xmlparser(encoding, namespace_separator, {} if intern is _OWN_DICT else intern)
