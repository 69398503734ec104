"""Conway's Game of Life on a torus."""

SIZE = 96


def generation(grid):
    following = []
    for y, row in enumerate(grid):
        above, below = grid[y - 1], grid[(y + 1) % SIZE]
        line = []
        for x in range(SIZE):
            left, right = x - 1, (x + 1) % SIZE
            count = above[left] + above[x] + above[right] + row[left] + row[right]
            count += below[left] + below[x] + below[right]
            line.append(1 if count == 3 or (count == 2 and row[x]) else 0)
        following.append(line)
    return following


world = [[(x * x + 3 * y * x + y) % 7 // 4 for x in range(SIZE)] for y in range(SIZE)]
for _ in range(250):
    world = generation(world)
print(sum(map(sum, world)))
