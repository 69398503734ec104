import io
import random

rng = random.Random(11)
for size in (1, 7, 64):
    model = io.BytesIO()
    with open("data", "w+b", buffering=size + 1) as file:
        for _ in range(600):
            count = rng.randrange(90)
            name, *args = rng.choice([
                ("write", bytes(rng.choices(b"abc\n", k=count))), ("read", count), ("readline",), ("readline", count),
                ("seek", count * 3), ("seek", count % 9, 1), ("seek", 0, 2), ("tell",), ("flush",), ("read",),
            ])
            assert getattr(file, name)(*args) == getattr(model, name)(*args), (name, args)
    with open("data", "rb") as file:
        print(file.read() == model.getvalue(), len(model.getvalue()), file)
