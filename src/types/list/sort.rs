//! Stable sorting.
//!
//! Keys that are all small integers, all floats or all strings have a total order and go to Rust's own sorts. Any
//! others get a natural merge sort, which spends few comparisons and stays in bounds whatever they answer.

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
    let order = order_of(vm, if key.is_some() { &computed } else { items }, reverse)?;
    let mut sorted = try_vec(vm, items.len())?;
    sorted.extend(order.into_iter().map(|(_, index)| core::mem::take(&mut items[index])));
    *items = sorted;
    Ok(())
}

/// A number whose order is the key's, or for a string that of its first bytes.
#[inline]
fn rank(key: &Value) -> u64 {
    if let Some(number) = key.as_immediate_float() {
        let bits = (number + 0.0).to_bits();
        return if bits >> 63 == 0 { bits | 1 << 63 } else { !bits };
    }
    key.exact::<Str>().map_or(key.word().0, |text| {
        text.as_bytes().iter().take(8).enumerate().fold(0, |rank, (at, &byte)| rank | u64::from(byte) << (56 - 8 * at))
    })
}

/// The positions of the keys in sorted order, each after its rank.
fn order_of(vm: &Vm, keys: &[Value], reverse: bool) -> PyResult<Vec<(u64, usize)>> {
    let mut order = try_vec(vm, keys.len())?;
    order.extend(keys.iter().enumerate().map(|(index, key)| (rank(key), index)));
    if reverse {
        order.reverse();
    }
    if keys.iter().all(|key| key.word().is_int()) || keys.iter().all(|key| key.word().is_float()) {
        order.sort_by_key(|entry| entry.0);
    } else if keys.iter().all(|key| key.exact::<Str>().is_some()) {
        let text = |index: usize| keys[index].exact::<Str>().map(Str::as_bytes);
        order.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| text(a.1).cmp(&text(b.1))));
    } else {
        merge_sort(&mut order, try_vec(vm, keys.len())?, |a, b| vm.less(&keys[a.1], &keys[b.1]))?;
    }
    if reverse {
        order.reverse();
    }
    Ok(order)
}

/// `spare` has room for all the items. After an error they are in no particular state.
fn merge_sort<T: Copy, E>(items: &mut [T], mut spare: Vec<T>, less: impl Fn(T, T) -> Result<bool, E>) -> Result<(), E> {
    let total = items.len();
    let shortest = total.div_ceil(1 << (usize::BITS - total.leading_zeros()).saturating_sub(6));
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
