//! Checks the memory functions of `string.s` against byte-by-byte loops. Here they take the place of glibc's.

use core::hint::black_box;

core::arch::global_asm!(include_str!("string.s"));

fn lengths() -> impl Iterator<Item = usize> {
    (0..300).chain([1023, 1024, 1025, 2047, 2048, 2049, 3000])
}

fn pattern(index: usize) -> u8 {
    (index * 7 % 251) as u8
}

#[test]
fn copies_handle_every_overlap() {
    for length in lengths() {
        for gap in [0, 1, 7, 15, 16, 17, 63, 64, 65, 130, 3100] {
            for (from, to) in [(3, 3 + gap), (3 + gap, 3), (16 + gap, 16), (16, 16 + gap)] {
                let mut bytes: Vec<u8> = (0..length + gap + 40).map(pattern).collect();
                bytes.copy_within(black_box(from..from + length), to);
                let origin = |index| if (to..to + length).contains(&index) { index + from - to } else { index };
                assert!(bytes.iter().enumerate().all(|(index, &byte)| byte == pattern(origin(index))));
            }
        }
    }
}

#[test]
fn fills_stay_in_their_range() {
    for length in lengths() {
        let mut bytes: Vec<u8> = (0..length + 40).map(pattern).collect();
        bytes[black_box(5..5 + length)].fill(255);
        assert!(bytes.iter().enumerate().all(|(index, &byte)| (byte == 255) == (5..5 + length).contains(&index)));
    }
}

#[test]
fn comparisons_find_the_first_difference() {
    for length in lengths() {
        let smaller: Vec<u8> = (0..length).map(pattern).collect();
        assert!(black_box(smaller.clone()).cmp(&smaller).is_eq());
        for place in 0..length {
            let mut larger = smaller.clone();
            larger[place] = 255;
            larger[place + 1..].fill(0);
            assert!(black_box(&smaller) < &larger && black_box(&larger) > &smaller && smaller != larger);
        }
    }
}
