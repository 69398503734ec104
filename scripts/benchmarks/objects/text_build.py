"""Build, wrap and slice short letters with f-strings and joins."""

LETTERS = 62000
NAMES = ["Ada Byrne", "José Muñoz", "Tom Hale", "Zoë Müller", "Li Wei", "Ольга Белова", "Sam Okoro"]
CITIES = ["Leeds", "São Paulo", "Austin", "Kraków", "Nairobi", "東京", "Perth", "Dublin"]
ITEMS = ["lamp", "notebook", "green tea", "crème brûlée", "usb cable", "teapot", "wool socks"]


def random_numbers(seed):
    while True:
        seed = (seed * 214013 + 2531011) % 2**31
        yield seed >> 12


def shorten(text, width):
    return text if len(text) <= width else text[: width - 3] + "..."


def wrap(text, width):
    lines = []
    while len(text) > width:
        cut = text.rfind(" ", 0, width)
        lines.append(text[:cut])
        text = text[cut + 1 :]
    return lines + [text]


def letter(number, rand):
    name = NAMES[next(rand) % len(NAMES)]
    city = CITIES[next(rand) % len(CITIES)]
    first, last = name.split()
    reference = f"{first[0]}{last[:2].upper()}-{number:06d}"
    items = [ITEMS[next(rand) % len(ITEMS)] for _ in range(2 + number % 4)]
    body = f"Dear {first}, your {', '.join(items[:-1])} and {items[-1]} will reach {city} soon."
    text = f"{reference:=^40}\n" + "\n".join(wrap(body, 40)) + "\n"
    for position, item in enumerate(items, 1):
        whole, cents = divmod(next(rand) % 20000, 100)
        text += f"{position:>2}. {shorten(item.title(), 10):<12}{whole:>5}.{cents:02d}\n"
    return text + "code " + reference[::-1].replace("-", "").lower()


def main():
    rand = random_numbers(5)
    characters = checksum = 0
    for number in range(LETTERS):
        text = letter(number, rand)
        characters += len(text)
        checksum = (checksum * 33 + sum(text.encode("utf-8"))) % 1000000007
    print(characters, checksum)


if __name__ == "__main__":
    main()
