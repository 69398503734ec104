"""Rank race results in several orders using key functions and tuples."""

RUNNERS = 4000
RACES = 38
CLUBS = ["Harriers", "Striders", "Pacers", "Comets", "Foxes", "Otters", "Vale", "Ridge"]


def make_results(count, seed):
    results = []
    for bib in range(count):
        seed = seed * 16807 % 2147483647
        name = "".join(chr(97 + (seed >> shift) % 26) for shift in (0, 5, 10, 15, 20))
        club = CLUBS[seed // 11 % len(CLUBS)]
        results.append((name.title(), club, 18 + seed % 53, 1800 + seed // 97 % 2400, bib))
    return results


def age_graded(result):
    _, _, age, seconds, _ = result
    return seconds / (1 + abs(age - 27) / 150)


def merge_sort(items, key):
    if len(items) <= 1:
        return items
    middle = len(items) // 2
    left, right = merge_sort(items[:middle], key), merge_sort(items[middle:], key)
    merged = []
    i = j = 0
    while i < len(left) and j < len(right):
        if key(right[j]) < key(left[i]):
            merged.append(right[j])
            j += 1
        else:
            merged.append(left[i])
            i += 1
    return merged + left[i:] + right[j:]


def fingerprint(ranking):
    return sum(place * result[-1] for place, result in enumerate(ranking))


def main():
    checksum = 0
    for race in range(RACES):
        results = make_results(RUNNERS, 1000 + race)
        rankings = [
            sorted(results),
            sorted(results, key=age_graded),
            sorted(results, key=lambda r: (r[1], -r[2], r[3])),
            sorted(results, key=lambda r: r[0].lower(), reverse=True),
            merge_sort(results[: RUNNERS // 3], key=lambda r: (r[2] // 10, r[3])),
        ]
        results.sort(key=lambda r: r[3])
        for ranking in rankings + [results]:
            checksum = (checksum * 131 + fingerprint(ranking)) % 1000000007
    print(checksum, results[0])


if __name__ == "__main__":
    main()
