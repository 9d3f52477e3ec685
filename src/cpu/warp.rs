//! Cubic samples at transformed positions.

use fearless_simd::{f32x4, prelude::*};

use super::rows::{Input, Output};
use crate::pixels::{Primitive, Size, Transform};
use crate::{vectorized, with_primitive};

/// Pixels are made in squares, whose inputs stay in the cache at any angle.
const SIDE: usize = 64;

/// For one row of a square: the first of each pixel's four inputs, and their weights.
struct Spans {
    starts: [i32; SIDE],
    weights: [[f32; 4]; SIDE],
}

impl Spans {
    /// `place(i)` counts from the centre of the buffer's first sample.
    #[inline(always)]
    fn set(&mut self, place: impl Fn(f64) -> f64) {
        // Adding this leaves a whole number in the low bits. Unlike `as`, it vectorises.
        const TO_BITS: f64 = (3_u64 << 51) as f64;
        for (i, (start, weights)) in self.starts.iter_mut().zip(&mut self.weights).enumerate() {
            let place = place(f64::from(i as i32)).clamp(-1e9, 1e9);
            let (whole, t) = (place.floor(), (place - place.floor()) as f32);
            let u = 1.0 - t;
            *start = (whole - 1.0 + TO_BITS).to_bits() as i32;
            *weights =
                [-0.5 * t * u * u, (1.5 * t - 2.5) * t * t + 1.0, (1.5 * u - 2.5) * u * u + 1.0, -0.5 * u * t * t];
        }
    }
}

pub fn run(input: Input, to_input: Transform, output: &mut Output) {
    let [mut across, mut down] = [(); 2].map(|()| Spans { starts: [0; SIDE], weights: [[0.0; 4]; SIDE] });
    let (area, mut values) = (output.area, [0.0; SIDE]);
    for square in area.tiles(Size::new(SIDE, SIDE)) {
        for y in square.rows() {
            let [u, v, w] = to_input.0.map(|[a, b, c]| [a, a * (square.left as f64 + 0.5) + b * (y as f64 + 0.5) + c]);
            vectorized!(input.level, _ => for (spans, line, origin) in [(&mut across, u, input.rect.left), (&mut down, v, input.rect.top)] {
                spans.set(|i| (line[0] * i + line[1]) / (w[0] * i + w[1]) - (origin as f64 + 0.5));
            });
            let values = &mut values[..square.size().width];
            for plane in 0..input.plane_count() {
                with_primitive!(input.sample(), T => vectorized!(input.level, simd => sample::<_, T>(simd, input, plane, [&across, &down], values)));
                output.store(plane, [(square.left - area.left) as usize, (y - area.top) as usize], values);
            }
        }
    }
}

#[inline(always)]
fn sample<S: Simd, T: Primitive>(simd: S, input: Input, plane: usize, [across, down]: [&Spans; 2], values: &mut [f32]) {
    let layout = input.planes.layout();
    let samples: &[T] =
        bytemuck::cast_slice(&input.planes.bytes()[plane * layout.plane_bytes()..][..layout.plane_bytes()]);
    let (pitch, [last_x, last_y]) =
        (layout.pitch(), [layout.size.width, layout.size.height].map(|side| side as i32 - 1));
    for (i, value) in values.iter_mut().enumerate() {
        let (x, y) = (across.starts[i], down.starts[i]);
        let mut sums = f32x4::splat(simd, 0.0);
        if x >= 0 && y >= 0 && x + 3 <= last_x && y + 3 <= last_y {
            let corner = &samples[y as usize * pitch + x as usize..][..3 * pitch + 4];
            for (row, weight) in down.weights[i].into_iter().enumerate() {
                let four = &corner[row * pitch..][..4];
                sums = f32x4::load_array(simd, [four[0].into(), four[1].into(), four[2].into(), four[3].into()])
                    .mul_add(weight, sums);
            }
        } else {
            for (row, weight) in (y..).zip(down.weights[i]) {
                let at = |column: i32| {
                    samples[row.clamp(0, last_y) as usize * pitch + (x + column).clamp(0, last_x) as usize].into()
                };
                sums = f32x4::load_array(simd, [0, 1, 2, 3].map(at)).mul_add(weight, sums);
            }
        }
        let [a, b, c, d] = (sums * f32x4::load_array(simd, across.weights[i])).to_array();
        *value = (a + c) + (b + d);
    }
}
