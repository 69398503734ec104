//! Stable sorting.
//!
//! Keys that are all small integers, all floats or all strings have a total order and go to Rust's own sorts, as
//! do the first items of tuples. Any others get a natural merge sort, which spends few comparisons and stays in bounds
//! whatever they answer.

use crate::object::prelude::*;

pub fn sort(vm: &Vm, items: &mut Vec<Value>, key: Option<&Value>, reverse: bool) -> PyResult<()> {
    let mut computed = Vec::new();
    if let Some(key) = key {
        computed = try_vec(vm, items.len())?;
        items.iter().try_for_each(|item| vm.call1(key, item).map(|key| computed.push(key)))?;
    } else if items.iter().all(|item| item.word().is_int()) {
        items.sort_unstable_by_key(|item| item.word().0);
        if reverse {
            items.reverse();
        }
        return Ok(());
    }
    if items.len() < 2 {
        return Ok(());
    }
    let keys = if key.is_some() { &computed } else { &*items };
    let mut order = Order::new();
    order.try_reserve_exact(keys.len()).map_err(|_| vm.memory_error())?;
    order.extend(keys.iter().enumerate().map(|(index, key)| (rank(leader(key)), index)));
    if reverse {
        order.reverse();
    }
    arrange(vm, &mut order, keys)?;
    if reverse {
        order.reverse();
    }
    let mut sorted = try_vec(vm, items.len())?;
    sorted.extend(order.iter().map(|&(_, index)| core::mem::take(&mut items[index])));
    *items = sorted;
    Ok(())
}

/// The position of each key, after its rank.
type Order = smallvec::SmallVec<(u64, usize), 16>;

/// What a comparison of keys looks at first.
#[inline(always)]
fn leader(key: &Value) -> &Value {
    key.exact::<Tuple>().and_then(|tuple| tuple.items().first()).unwrap_or(key)
}

/// A number whose order is the value's, or for a string that of its first bytes.
#[inline(always)]
fn rank(value: &Value) -> u64 {
    if let Some(number) = value.as_immediate_float() {
        let bits = (number + 0.0).to_bits();
        return if bits >> 63 == 0 { bits | 1 << 63 } else { !bits };
    }
    value.exact::<Str>().map_or(value.word().0, |text| {
        text.as_bytes().iter().take(8).enumerate().fold(0, |rank, (at, &byte)| rank | u64::from(byte) << (56 - 8 * at))
    })
}

/// Whether the ranks of these values can be compared with each other.
#[inline]
fn are_ranked<'a>(values: impl Iterator<Item = &'a Value> + Clone) -> bool {
    values.clone().all(|value| value.word().is_int())
        || values.clone().all(|value| value.word().is_float())
        || values.clone().all(|value| value.exact::<Str>().is_some())
}

fn arrange(vm: &Vm, order: &mut [(u64, usize)], keys: &[Value]) -> PyResult<()> {
    let compare = |run: &mut [(u64, usize)]| {
        let spare = if run.len() < SHORTEST_MERGED { Vec::new() } else { try_vec(vm, run.len())? };
        merge_sort(run, spare, |a, b| vm.less(&keys[a.1], &keys[b.1]))
    };
    let are_tuples = keys.iter().all(|key| key.exact::<Tuple>().is_some());
    if !if are_tuples { are_ranked(keys.iter().map(leader)) } else { are_ranked(keys.iter()) } {
        return compare(order);
    }
    order.sort_by_key(|entry| entry.0);
    if keys[0].header().is_none() {
        return Ok(());
    }
    for run in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|run| run.len() > 1) {
        match are_tuples {
            true => compare(run)?,
            false => run.sort_by_key(|entry| keys[entry.1].exact::<Str>().map(Str::as_bytes)),
        }
    }
    Ok(())
}

/// Fewer items than this make one run.
const SHORTEST_MERGED: usize = 64;

/// `spare` has room for all the items. After an error they are in no particular state.
fn merge_sort<T: Copy, E>(items: &mut [T], mut spare: Vec<T>, less: impl Fn(T, T) -> Result<bool, E>) -> Result<(), E> {
    let total = items.len();
    let shortest = total.div_ceil(1 << (usize::BITS - total.leading_zeros()).saturating_sub(SHORTEST_MERGED.ilog2()));
    // The starts of the runs that await merging, with the depth of the boundary that follows each (Powersort).
    let mut pending: Vec<(usize, u32)> = Vec::new();
    let (mut start, mut end) = (0, sorted_run(items, shortest, &less)?);
    loop {
        let next = if end < total { end + sorted_run(&mut items[end..], shortest, &less)? } else { end };
        let scale = (1u64 << 62).div_ceil(total as u64);
        let depth = if end < total {
            ((scale * (start + end) as u64) ^ (scale * (end + next) as u64)).leading_zeros()
        } else {
            0
        };
        while let Some((earlier, _)) = pending.pop_if(|run| run.1 >= depth) {
            merge(&mut items[earlier..end], start - earlier, &mut spare, &less)?;
            start = earlier;
        }
        if end == total {
            return Ok(());
        }
        pending.push((start, depth));
        (start, end) = (end, next);
    }
}

/// The number of leading items that `holds` accepts, given that they all come first.
#[inline]
fn bisect<T: Copy, E>(items: &[T], holds: impl Fn(T) -> Result<bool, E>) -> Result<usize, E> {
    let (mut low, mut high) = (0, items.len());
    while low < high {
        let middle = low + (high - low) / 2;
        if holds(items[middle])? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

/// Sorts a prefix of at least `shortest` items, or as many as are in order already, and returns its length.
fn sorted_run<T: Copy, E>(
    items: &mut [T],
    shortest: usize,
    less: &impl Fn(T, T) -> Result<bool, E>,
) -> Result<usize, E> {
    if items.len() < 2 {
        return Ok(items.len());
    }
    let (descends, mut len) = (less(items[1], items[0])?, 2);
    while len < items.len() && less(items[len], items[len - 1])? == descends {
        len += 1;
    }
    if descends {
        items[..len].reverse();
    }
    while len < shortest.min(items.len()) {
        let item = items[len];
        let place = bisect(&items[..len], |other| Ok(!less(item, other)?))?;
        items.copy_within(place..len, place + 1);
        items[place] = item;
        len += 1;
    }
    Ok(len)
}

fn merge<T: Copy, E>(
    items: &mut [T],
    middle: usize,
    left: &mut Vec<T>,
    less: &impl Fn(T, T) -> Result<bool, E>,
) -> Result<(), E> {
    let (first_right, last_left) = (items[middle], items[middle - 1]);
    let start = bisect(&items[..middle], |item| Ok(!less(first_right, item)?))?;
    let end = middle + bisect(&items[middle..], |item| less(item, last_left))?;
    left.clear();
    left.extend_from_slice(&items[start..middle]);
    let (mut taken, mut right, mut out) = (0, middle, start);
    while taken < left.len() && right < end {
        let from_right = less(items[right], left[taken])?;
        items[out] = if from_right { items[right] } else { left[taken] };
        (taken, right, out) = (taken + usize::from(!from_right), right + usize::from(from_right), out + 1);
    }
    items[out..right].copy_from_slice(&left[taken..]);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random(state: &Cell<u64>) -> u64 {
        state.update(|state| state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        state.get() >> 33
    }

    #[test]
    fn is_stable_and_loses_nothing_when_comparisons_lie() {
        let state = Cell::new(1);
        for len in (2..300).chain([5000]) {
            let original: Vec<_> = (0..len).map(|index| (random(&state) % 50, index)).collect();
            let (mut expected, mut sorted, mut confused) = (original.clone(), original.clone(), original);
            expected.sort();
            merge_sort(&mut sorted, Vec::new(), |a, b| Ok::<_, ()>(a.0 < b.0)).unwrap();
            assert_eq!(sorted, expected);
            merge_sort(&mut confused, Vec::new(), |_, _| Ok::<_, ()>(random(&state) & 1 == 0)).unwrap();
            confused.sort();
            assert_eq!(confused, expected);
        }
    }
}
