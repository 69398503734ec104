"""Quicksort, insertion sort and binary search, written out."""


def insertion_sort(items, low, high):
    for i in range(low + 1, high + 1):
        item, j = items[i], i - 1
        while j >= low and items[j] > item:
            items[j + 1] = items[j]
            j -= 1
        items[j + 1] = item


def quicksort(items, low, high):
    if high - low < 16:
        insertion_sort(items, low, high)
        return
    pivot, i, j = items[(low + high) // 2], low, high
    while i <= j:
        while items[i] < pivot:
            i += 1
        while items[j] > pivot:
            j -= 1
        if i <= j:
            items[i], items[j] = items[j], items[i]
            i += 1
            j -= 1
    quicksort(items, low, j)
    quicksort(items, i, high)


def rank(items, wanted):
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) >> 1
        if items[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


numbers = [(i * i * 31 + i * 7) % 1_000_003 for i in range(250_000)]
quicksort(numbers, 0, len(numbers) - 1)
print(numbers[::50_000], sum(rank(numbers, n) for n in range(0, 1_000_000, 7)))
