//! Any rank of 16-bit or float samples. A block is sorted and cut into 256 equal buckets; the 8-bit
//! method finds each window's bucket, and a scan of that bucket finds the sample.

use fearless_simd::{prelude::*, u16x32};

use super::{Ordered, histogram};
use crate::cpu::rows::{Input, Output, Scratch};
use crate::pixels::Size;
use crate::plan::Window;
use crate::vectorized;

const LANES: usize = 32;

#[derive(Clone, Copy)]
struct Entry<K> {
    key: K,
    x: u16,
    y: u16,
}

pub fn run<T: Ordered>(input: Input, window: Window, rank: usize, output: &mut Output) {
    let (side, area, level) = (window.size.width, output.area, output.level);
    // Larger blocks overlap less, but have longer buckets.
    let even = |length: usize| length.div_ceil(length.div_ceil((96 + side).min(400)));
    let (mut entries, mut spare, mut keys) = (Vec::new(), Vec::new(), Vec::new());
    for part in area.tiles(Size::new(even(output.width), even(output.height))) {
        let from = window.reach(part);
        let (block, left, top) = (from.size(), (part.left - area.left) as usize, (part.top - area.top) as usize);
        let bucket = block.area().div_ceil(256).next_multiple_of(LANES);
        let mut buckets = Scratch::<u8>::new(block.width, block.height);
        keys.resize(block.width, T::default().key());
        for plane in 0..input.plane_count() {
            entries.clear();
            for (y, at) in from.rows().enumerate() {
                input.read(plane, [from.left, at], window.border, &mut keys, T::key);
                entries.extend(keys.iter().enumerate().map(|(x, &key)| Entry { key, x: x as u16, y: y as u16 }));
            }
            radix_sort(&mut entries, &mut spare);
            for (index, members) in entries.chunks(bucket).enumerate() {
                members.iter().for_each(|entry| buckets.row_mut(entry.y.into())[usize::from(entry.x)] = index as u8);
            }
            let coordinates = |axis: usize| {
                let mut list: Vec<u16> = Vec::with_capacity(256 * bucket);
                list.extend(entries.iter().map(|entry| [entry.x, entry.y][axis]));
                list.resize(256 * bucket, u16::MAX);
                list
            };
            let (xs, ys) = (coordinates(0), coordinates(1));

            histogram::select(level, &buckets, part.size(), side, rank, &mut |y, found, ties| {
                let out = &mut output.row::<T>(plane, top + y)[left..];
                vectorized!(level, simd => for (x, ((out, &found), &ties)) in out.iter_mut().zip(found).zip(ties).enumerate() {
                    let first = usize::from(found) * bucket;
                    let index = nth_in_window(simd, &xs[first..][..bucket], &ys[first..][..bucket], [x as u16, y as u16], side as u16, ties);
                    *out = T::from_key(entries[first + index].key);
                });
            });
        }
    }
}

/// The index of the entry that has `before` and `after` others of the window around it, found from the nearer end.
#[inline(always)]
fn nth_in_window<S: Simd>(
    simd: S,
    xs: &[u16],
    ys: &[u16],
    [left, top]: [u16; 2],
    side: u16,
    [before, after]: [u32; 2],
) -> usize {
    let (xs, ys, is_backward) = (xs.as_chunks::<LANES>().0, ys.as_chunks().0, after < before);
    let (mut index, step) = if is_backward { (xs.len() - 1, -1) } else { (0, 1) };
    let mut skipped = before.min(after);
    loop {
        let furthest =
            (u16x32::load_array_ref(simd, &xs[index]) - left).max(u16x32::load_array_ref(simd, &ys[index]) - top);
        let inside = furthest.simd_lt(side).to_bitmask() as u32;
        if skipped < inside.count_ones() {
            return index * LANES
                + nth_set_bit(inside, if is_backward { inside.count_ones() - 1 - skipped } else { skipped });
        }
        (index, skipped) = (index.wrapping_add_signed(step), skipped - inside.count_ones());
    }
}

/// By halving, with no branch to mispredict.
#[inline(always)]
fn nth_set_bit(bits: u32, skipped: u32) -> usize {
    let mut place = 0;
    for half in [16, 8, 4, 2, 1] {
        place += half * u32::from((bits & ((1 << (place + half)) - 1)).count_ones() <= skipped);
    }
    place as usize
}

/// Sorts by key, a byte at a time, skipping bytes that all keys share.
fn radix_sort<K: Copy + Into<u32>>(entries: &mut Vec<Entry<K>>, spare: &mut Vec<Entry<K>>) {
    let byte = |entry: &Entry<K>, place: usize| usize::from((entry.key.into() >> (8 * place)) as u8);
    let mut counts = [[0_u32; 256]; 4];
    for entry in entries.iter() {
        (0..size_of::<K>()).for_each(|place| counts[place][byte(entry, place)] += 1);
    }
    spare.resize(entries.len(), entries[0]);
    for (place, starts) in counts.iter_mut().enumerate().take(size_of::<K>()) {
        if starts.contains(&(entries.len() as u32)) {
            continue;
        }
        starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
        for entry in entries.iter() {
            let start = &mut starts[byte(entry, place)];
            spare[*start as usize] = *entry;
            *start += 1;
        }
        std::mem::swap(entries, spare);
    }
}
