import io

from _show import show

text = "añb\r\n€\rplain\n😀 end\r"
for encoding in ("utf-8", "utf-16", "utf-8-sig", "utf-7"):
    for newline in (None, "", "\n", "\r", "\r\n"):
        for chunk in (1, 3, 100):
            file = io.TextIOWrapper(io.BytesIO(text.encode(encoding)), encoding, newline=newline)
            file._CHUNK_SIZE = chunk
            whole = file.read()
            file.seek(0)
            positions = [(file.tell(), file.read(1))[0] for _ in whole]
            for index, position in enumerate(positions):
                file.seek(position)
                assert file.read() == whole[index:]
            file.seek(0)
            print(ascii(list(file)), file.newlines)
for newline in (None, "", "\r\n"):
    memory = io.StringIO(text, newline)
    print(ascii((memory.readline(), memory.write("éé\n"), memory.seek(30), memory.write("x"), memory.getvalue())))
show(lambda: open("missing"), lambda: open("."), lambda: open("x", "rw"), lambda: open("x", "wb", encoding="ascii"))
with open("x", "w") as file:
    show(file.read, lambda: file.write(b""))
show(lambda: file.write(""), lambda: open("x", "x"))
