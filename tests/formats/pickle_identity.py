"""A pickle keeps the identity of an object however the second reference to it arises."""

import pickle


class Borrower:
    def __init__(self, lender):
        self.lender = lender

    def __reduce__(self):
        return tuple, ([self.lender[0]],)


lender = [[1, 2]]
lender_copy, borrowed = pickle.loads(pickle.dumps([lender, Borrower(lender)]))
print(lender_copy[0] is borrowed[0])

looped = ([],)
looped[0].append(looped)
shared = [str(n) * 2 for n in range(3)]
for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
    print(pickle.dumps([looped, shared, {"k": shared[1]}, [[]] * 2], protocol))
