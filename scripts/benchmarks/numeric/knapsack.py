"""The 0/1 knapsack and coin change, by dynamic programming."""


def knapsack(items, capacity):
    best = [0] * (capacity + 1)
    for weight, value in items:
        for room in range(capacity, weight - 1, -1):
            candidate = best[room - weight] + value
            if candidate > best[room]:
                best[room] = candidate
    return best[capacity]


def ways_to_pay(coins, amount, modulus):
    ways = [1] + [0] * amount
    for coin in coins:
        for total in range(coin, amount + 1):
            ways[total] = (ways[total] + ways[total - coin]) % modulus
    return ways[amount]


goods = [(7 + i * i % 190, 13 + i * 7919 % 500) for i in range(500)]
print(knapsack(goods, 12_000), ways_to_pay(range(1, 200), 25_000, 10**9 + 7))
