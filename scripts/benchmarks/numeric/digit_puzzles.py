"""Digit sums, palindromes and divisor counts, at module level and in small functions."""


def reverse(n):
    result = 0
    while n > 0:
        n, digit = divmod(n, 10)
        result = result * 10 + digit
    return result


def divisors(n):
    count, d = 1, 2
    while d * d <= n:
        power = 0
        while n % d == 0:
            n //= d
            power += 1
        count *= power + 1
        d += 1
    return count * 2 if n > 1 else count


palindromes = happy = 0
for number in range(1, 200_000):
    if number == reverse(number):
        palindromes += 1
    rest = number
    while rest >= 10:
        squares = 0
        while rest:
            squares += (rest % 10) ** 2
            rest //= 10
        rest = squares
    happy += rest in (1, 7)
print(palindromes, happy, max(divisors(n) for n in range(1, 50_000)))
