"""Codecs and their error handlers, on good and damaged input."""

import codecs

TEXT = "aé€日本한\udc80😀+\\"
NAMES = "utf-8 utf-16 utf-32-be utf-7 ascii latin-1 cp1252 unicode_escape raw_unicode_escape shift_jis gb18030 euc_kr iso2022_jp hz"

for name in NAMES.split():
    for errors in ("strict", "replace", "ignore", "backslashreplace", "surrogateescape", "surrogatepass"):
        try:
            data = TEXT.encode(name, errors)
            print(name, errors, data, ascii((b"\xff" + data).decode(name, errors)))
        except UnicodeError as error:
            print(name, errors, error)
    data = TEXT.encode(name, "replace")
    decoder = codecs.getincrementaldecoder(name)()
    print("".join(decoder.decode(bytes([byte])) for byte in data) + decoder.decode(b"", True) == data.decode(name))

codecs.register_error("position", lambda error: (f"<{error.start}>", error.end))
print("é€".encode("ascii", "position"), b"a\xffb".decode("utf-8", "position"), "é".encode("ascii", "namereplace"))
