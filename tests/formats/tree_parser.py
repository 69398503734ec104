"""ElementTree's parser tells targets and event queues what CPython's does."""

import io
import xml.etree.ElementTree as ET
from xml.parsers import expat

DOCUMENT = """<!DOCTYPE r PUBLIC "p" "s"><r xmlns="urn:a" xmlns:b="urn:b" b:x="1" y="2"><?go on?>
<!--note--><b:c>text &amp; &own;</b:c><d/>tail</r>"""


class Target:
    def __getattr__(self, name):
        return lambda *details: details if name == "close" else name != "data" and print(name, details)


parser = ET.XMLParser(target=Target())
parser.entity["own"] = "mine"
parser.feed(DOCUMENT)
print(parser.close(), type(parser.target).__name__)

events = ["start", "end", "start-ns", "end-ns", "comment", "pi"]
for event, node in ET.iterparse(io.StringIO(DOCUMENT.replace("&own;", "")), events):
    print(event, (node.attrib, node.text) if ET.iselement(node) else node)

for text in [DOCUMENT, "<a><b></a>", "", "<a>&b;</a>"]:
    try:
        ET.parse(io.BytesIO(text.encode()))
    except ET.ParseError as error:
        print(error, error.code, error.position)

bounded = expat.ParserCreate()
bounded.SetBillionLaughsAttackProtectionActivationThreshold(100)
bounded.SetBillionLaughsAttackProtectionMaximumAmplification(2.0)
try:
    bounded.Parse('<!DOCTYPE a [<!ENTITY e "' + "x" * 50 + '">]><a>' + "&e;" * 50 + "</a>", True)
except expat.ExpatError as error:
    print(error.code)
