"""XML: namespaces, entities, input that comes a byte at a time, and errors with their positions."""

from xml.etree import ElementTree

DOCUMENT = """<?xml version="1.0" encoding="iso-8859-1"?>
<!DOCTYPE r [<!ENTITY e "<i>&#233;</i>"><!ATTLIST r kind CDATA "plain">]>
<r xmlns="urn:a" xmlns:b="urn:b" b:x="1&#10;
2">é&e;<![CDATA[<]]>\r\n<b:empty/><!-- note --></r>""".encode("latin-1")

parser = ElementTree.XMLParser()
for byte in DOCUMENT:
    parser.feed(bytes([byte]))
print(ElementTree.tostring(parser.close()))

laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
for text in (
    "",
    "<a>",
    "<a></b>",
    "<a/><b/>",
    "<a x='1' x='2'/>",
    "<a x=1/>",
    "<a>&missing;</a>",
    "<a>&#0;</a>",
    "<p:a/>",
    "<a><!-- -- --></a>",
    '<!DOCTYPE a [<!ENTITY e "&e;">]><a>&e;</a>',
    f'<!DOCTYPE a [<!ENTITY e0 "{"ha" * 5000}">{laughs}]><a>&e9;</a>',
):
    try:
        ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        print(error)
