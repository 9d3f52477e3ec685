//! Any rank of 8-bit samples in constant time, from column histograms (Perreault and Hébert).
//!
//! Histograms have 16 coarse bins of 16 fine ones, and are cumulative, so that a search is one comparison.

use fearless_simd::{Level, prelude::*, u16x16, u32x16};

use crate::cpu::rows::{Input, Output, Scratch};
use crate::pixels::Size;
use crate::plan::Window;
use crate::vectorized;

pub fn run(input: Input, window: Window, rank: usize, output: &mut Output) {
    let side = window.size.width;
    // A strip's histograms should stay in cache, and its overlap with the next should be small.
    let strip = Size::new(output.width.div_ceil(output.width.div_ceil((4 * side).max(400))), output.height);
    for part in output.area.tiles(strip) {
        let (from, left) = (window.reach(part), (part.left - output.area.left) as usize);
        let mut samples = Scratch::<u8>::new(from.size().width, from.size().height);
        for plane in 0..input.plane_count() {
            for (row, y) in samples.rows_mut().zip(from.rows()) {
                input.read(plane, [from.left, y], window.border, &mut row[..from.size().width], |sample| sample);
            }
            select(input.level, &samples, part.size(), side, rank, &mut |y, values, _| {
                output.row(plane, y)[left..][..values.len()].copy_from_slice(values);
            });
        }
    }
}

/// Takes a row's index, its values, and for each how many of the window's samples of that value come before and after.
pub type Emit<'a> = &'a mut dyn FnMut(usize, &[u8], &[[u32; 2]]);

/// Finds `rank` in each window of `samples`, which reach `side - 1` beyond `size`.
pub fn select(level: Level, samples: &Scratch<u8>, size: Size, side: usize, rank: usize, emit: Emit) {
    if side * side <= usize::from(u16::MAX) {
        vectorized!(level, simd => select_with::<_, u16x16<_>>(simd, samples, size, side, rank as u16, emit));
    } else {
        vectorized!(level, simd => select_with::<_, u32x16<_>>(simd, samples, size, side, rank as u32, emit));
    }
}

#[inline(always)]
fn select_with<S: Simd, V>(simd: S, samples: &Scratch<u8>, size: Size, side: usize, rank: V::Element, emit: Emit)
where
    V: SimdInt<S, Element: From<bool> + Into<u32> + std::ops::Sub<Output = V::Element>>,
{
    let columns = size.width + side - 1;
    let zero = V::splat(simd, false.into());
    let steps: [V; 16] = std::array::from_fn(|first| V::from_fn(simd, |bin| (bin >= first).into()));
    let (mut coarse, mut fine) = (vec![zero; columns], vec![zero; 16 * columns]);
    let (mut values, mut ties) = (vec![0; size.width], vec![[0; 2]; size.width]);
    // The count below a bin stands at that bin's index.
    let mut below = [V::Element::from(false); 17];

    for y in 0..size.height + side - 1 {
        for (x, (coarse, &sample)) in coarse.iter_mut().zip(samples.row(y)).enumerate() {
            *coarse += steps[usize::from(sample >> 4)];
            fine[usize::from(sample >> 4) * columns + x] += steps[usize::from(sample & 15)];
        }
        let Some(top) = (y + 1).checked_sub(side) else { continue };

        let mut window = zero;
        coarse[..side - 1].iter().for_each(|&column| window += column);
        // Each coarse bin's fine histogram, and the window that it was last brought up to date for.
        let (mut windows, mut updated) = ([zero; 16], [usize::MAX / 2; 16]);
        for (x, (value, ties)) in values.iter_mut().zip(&mut ties).enumerate() {
            window += coarse[x + side - 1];
            let high = window.simd_le(rank).to_bitmask().count_ones() as usize & 15;
            window.store_slice(&mut below[1..]);
            let rest = rank - below[high];
            window -= coarse[x];

            let (fine, mut bin) = (&fine[high * columns..][..columns], windows[high]);
            let behind = x.wrapping_sub(updated[high]);
            if behind == 1 {
                bin += fine[x + side - 1] - fine[x - 1];
            } else if behind <= side / 2 {
                for left in x - behind..x {
                    bin += fine[left + side] - fine[left];
                }
            } else {
                bin = zero;
                for &column in &fine[x..x + side] {
                    bin += column;
                }
            }
            (windows[high], updated[high]) = (bin, x);
            let low = bin.simd_le(rest).to_bitmask().count_ones() as usize & 15;
            bin.store_slice(&mut below[1..]);
            (*value, *ties) =
                ((high << 4 | low) as u8, [(rest - below[low]).into(), (below[low + 1] - rest).into() - 1]);
        }
        emit(top, &values, &ties);

        for (x, (coarse, &sample)) in coarse.iter_mut().zip(samples.row(top)).enumerate() {
            *coarse -= steps[usize::from(sample >> 4)];
            fine[usize::from(sample >> 4) * columns + x] -= steps[usize::from(sample & 15)];
        }
    }
}
