//! Small medians by the generated selection networks, a few rows at a time.

use fearless_simd::prelude::*;

use super::Ordered;
use crate::cpu::rows::{Input, Output, Scratch, padded};
use crate::pixels::Sample;
use crate::plan::Window;
use crate::vectorized;

#[inline(always)]
fn lesser<S: Simd, V: SimdBase<S>>(a: V, b: V) -> V {
    a.min(b)
}

#[inline(always)]
fn greater<S: Simd, V: SimdBase<S>>(a: V, b: V) -> V {
    a.max(b)
}

/// `ROWS` medians, one below another, from `side + ROWS - 1` rows of keys.
trait Median {
    const ROWS: usize;

    fn run<S: Simd, V: SimdBase<S>>(simd: S, rows: &[&[V::Element]], x: usize, out: &mut [&mut [V::Element]]);
}

struct Side<const SIDE: usize>;

include!(concat!(env!("OUT_DIR"), "/networks.rs"));

/// Returns false if there is no network for this window.
pub fn run(input: Input, window: Window, output: &mut Output) -> bool {
    match window.size.width {
        3 => run_with::<Side<3>>(input, window, output),
        5 => run_with::<Side<5>>(input, window, output),
        7 => run_with::<Side<7>>(input, window, output),
        _ => return false,
    }
    true
}

fn run_with<M: Median>(input: Input, window: Window, output: &mut Output) {
    #[inline(always)]
    fn sweep<M: Median, S: Simd, V: SimdBase<S>>(simd: S, rows: &[&[V::Element]], out: &mut [&mut [V::Element]]) {
        for x in (0..out[0].len()).step_by(V::LEN) {
            M::run::<S, V>(simd, rows, x, out);
        }
    }
    macro_rules! sweep_of {
        ($lanes:ident) => {{
            #[inline(always)]
            fn native<M: Median, S: Simd>(simd: S, rows: &[&[<S::$lanes as SimdBase<S>>::Element]], out: &mut [&mut [<S::$lanes as SimdBase<S>>::Element]]) {
                sweep::<M, S, S::$lanes>(simd, rows, out);
            }
            |rows, out| vectorized!(input.level, simd => native::<M, _>(simd, rows, out))
        }};
    }
    match input.sample() {
        Sample::U8 => in_bands::<u8>(input, window, M::ROWS, output, &sweep_of!(u8s)),
        Sample::U16 => in_bands::<u16>(input, window, M::ROWS, output, &sweep_of!(u16s)),
        Sample::F32 => in_bands::<f32>(input, window, M::ROWS, output, &sweep_of!(u32s)),
    }
}

type Sweep<'a, K> = &'a dyn Fn(&[&[K]], &mut [&mut [K]]);

fn in_bands<T: Ordered>(input: Input, window: Window, band: usize, output: &mut Output, sweep: Sweep<T::Key>) {
    let (from, side, level) = (window.reach(output.area), window.size.width, output.level);
    let held = side + band - 1;
    let (mut recent, mut medians) = (Scratch::new(padded(output.width) + side, held), Scratch::new(output.width, band));
    for plane in 0..input.plane_count() {
        for top in (0..output.height).step_by(band) {
            let first_new = if top == 0 { 0 } else { top + side - 1 };
            for row in first_new..(top + held).min(from.size().height) {
                input.read(
                    plane,
                    [from.left, from.top + row as i64],
                    window.border,
                    &mut recent.row_mut(row % held)[..from.size().width],
                    T::key,
                );
            }
            let rows: Vec<&[T::Key]> = (top..top + held).map(|row| recent.row(row % held)).collect();
            sweep(&rows, &mut medians.rows_mut().collect::<Vec<_>>());
            for row in 0..band.min(output.height - top) {
                output.prefetch_below(plane, [0, top + row], output.width);
                let (out, keys) = (output.row::<T>(plane, top + row), medians.row(row));
                vectorized!(level, _ => out.iter_mut().zip(keys).for_each(|(out, &key)| *out = T::from_key(key)));
            }
        }
    }
}
