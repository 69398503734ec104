"""American options on a binomial tree, beside the Black-Scholes formula."""

from math import erf, exp, log, sqrt


def normal(x):
    return (1 + erf(x / sqrt(2))) / 2


def european_put(spot, strike, rate, volatility, years):
    spread = volatility * sqrt(years)
    d1 = (log(spot / strike) + rate * years) / spread + spread / 2
    return strike * exp(-rate * years) * normal(spread - d1) - spot * normal(-d1)


def american_put(spot, strike, rate, volatility, steps):
    up = exp(volatility * sqrt(1 / steps))
    discount = exp(-rate / steps)
    p = (1 / discount - 1 / up) / (up - 1 / up)
    prices = [spot * up ** (2 * i - steps) for i in range(steps + 1)]
    values = [max(strike - price, 0.0) for price in prices]
    for level in range(steps, 0, -1):
        for i in range(level):
            prices[i] *= up
            values[i] = max(discount * (p * values[i + 1] + (1 - p) * values[i]), strike - prices[i])
    return values[0]


total = sum(european_put(100.0, 60 + i * 0.0005, 0.03, 0.25, 1.0) for i in range(150_000))
print(f"{total:.8g}", [f"{american_put(100.0, strike, 0.03, 0.25, 1000):.8g}" for strike in range(90, 115, 5)])
