"""Build, watermark, encrypt and read back a batch of PDF statements with pypdf."""

import io
import zlib

from pypdf import PdfReader, PdfWriter, Transformation
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def names(**entries):
    return DictionaryObject(
        {
            NameObject("/" + key): NameObject(value) if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )


def document(pages):
    writer = PdfWriter()
    for lines in pages:
        page = writer.add_blank_page(595, 842)
        font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        stream = DecodedStreamObject()
        shown = " ".join(f"({line}) Tj 0 -16 Td" for line in lines)
        stream.set_data(f"BT /F1 11 Tf 50 790 Td {shown} ET".encode("cp1252"))
        page.replace_contents(stream)
    return reopen(writer)


def reopen(writer):
    buffer = io.BytesIO()
    writer.write(buffer)
    return PdfReader(buffer)


stamp = document([["COPY"]]).pages[0]
bundle = PdfWriter()
for customer in range(25):
    pages = [
        [f"Customer {customer} item {row}: {(row * 37 + page) % 500}.00 €" for row in range(40)] for page in range(4)
    ]
    bundle.append(document(pages), outline_item=f"Customer {customer}")
for page in bundle.pages:
    page.merge_transformed_page(stamp, Transformation().translate(200, -700))
    page.compress_content_streams()
bundle.add_metadata({"/Title": "Statements März"})
bundle.encrypt("example", algorithm="RC4-128")
reader = reopen(bundle)
reader.decrypt("example")
text = "\n".join(page.extract_text() for page in reader.pages)
print("pages", len(reader.pages), "bookmarks", len(reader.outline), ascii(reader.metadata.title))
print("stamps", text.count("COPY"), "first line", ascii(text.splitlines()[0]))
print("crc32 %08x" % zlib.crc32(text.encode()))
