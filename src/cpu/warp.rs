//! Cubic samples at transformed positions.

use super::rows::{Input, Output};
use crate::pixels::{Planes, Primitive, Size, Transform};
use crate::{vectorized, with_primitive};

/// Pixels are made in squares, whose inputs stay in the cache at any angle.
const SIDE: usize = 64;

/// For one row of a square: the first of each pixel's four inputs, and their weights.
struct Spans {
    starts: [i32; SIDE],
    weights: [[f32; SIDE]; 4],
}

impl Spans {
    /// `place(i)` counts from the centre of the buffer's first sample.
    #[inline(always)]
    fn set(&mut self, place: impl Fn(f64) -> f64) {
        // Adding this leaves a whole number in the low bits. Unlike `as`, it vectorises.
        const TO_BITS: f64 = (3_u64 << 51) as f64;
        for (i, start) in self.starts.iter_mut().enumerate() {
            let place = place(f64::from(i as i32)).clamp(-1e9, 1e9);
            let (whole, t) = (place.floor(), (place - place.floor()) as f32);
            let u = 1.0 - t;
            *start = (whole - 1.0 + TO_BITS).to_bits() as i32;
            let [a, b, c, d] = &mut self.weights;
            [a[i], b[i], c[i], d[i]] =
                [-0.5 * t * u * u, (1.5 * t - 2.5) * t * t + 1.0, (1.5 * u - 2.5) * u * u + 1.0, -0.5 * u * t * t];
        }
    }
}

pub fn run(input: Input, to_input: Transform, output: &mut Output) {
    let [mut across, mut down] = [(); 2].map(|()| Spans { starts: [0; SIDE], weights: [[0.0; SIDE]; 4] });
    let (area, mut values) = (output.area, [0.0; SIDE]);
    for square in area.tiles(Size::new(SIDE, SIDE)) {
        for y in square.rows() {
            let [u, v, w] = to_input.0.map(|[a, b, c]| [a, a * (square.left as f64 + 0.5) + b * (y as f64 + 0.5) + c]);
            vectorized!(input.level, _ => for (spans, line, origin) in [(&mut across, u, input.rect.left), (&mut down, v, input.rect.top)] {
                spans.set(|i| (line[0] * i + line[1]) / (w[0] * i + w[1]) - (origin as f64 + 0.5));
            });
            let next = to_input.apply([square.left as f64 + 1.5 * SIDE as f64, y as f64]).map(|v| v as i64);
            let (spans, count) = ([&across, &down], square.size().width);
            for plane in 0..input.plane_count() {
                with_primitive!(input.sample(), T => {
                                    input.prefetch::<T>(plane, [next[0].saturating_sub(SIDE as i64 / 2), next[1].clamp(input.rect.top, input.rect.bottom)], 2 * SIDE);
                let mut neighbours = [[[T::default(); 4]; SIDE]; 4];
                                    gather(input.planes, plane, [&across.starts[..count], &down.starts[..count]], &mut neighbours);
                                    vectorized!(input.level, _ => weigh(&neighbours, spans, &mut values));
                                });
                output.store(plane, [(square.left - area.left) as usize, (y - area.top) as usize], &values[..count]);
            }
        }
    }
}

/// For each of four rows and each pixel, four samples.
type Neighbours<T> = [[[T; 4]; SIDE]; 4];

fn gather<T: Primitive>(planes: &Planes, plane: usize, [across, down]: [&[i32]; 2], neighbours: &mut Neighbours<T>) {
    let (layout, pitch) = (planes.layout(), planes.layout().pitch());
    let samples: &[T] = bytemuck::cast_slice(&planes.bytes()[plane * layout.plane_bytes()..][..layout.plane_bytes()]);
    let [last_x, last_y] = [layout.size.width, layout.size.height].map(|side| side as i32 - 1);
    for ((&x, &y), pixel) in across.iter().zip(down).zip(0..SIDE) {
        if x >= 0 && y >= 0 && x + 3 <= last_x && y + 3 <= last_y {
            let corner = &samples[y as usize * pitch + x as usize..];
            for (row, neighbours) in neighbours.iter_mut().enumerate() {
                neighbours[pixel].copy_from_slice(&corner[row * pitch..row * pitch + 4]);
            }
        } else {
            for (neighbours, y) in neighbours.iter_mut().zip(y..) {
                let row = &samples[y.clamp(0, last_y) as usize * pitch..];
                neighbours[pixel] = [0, 1, 2, 3].map(|column| row[(x + column).clamp(0, last_x) as usize]);
            }
        }
    }
}

#[inline(always)]
fn weigh<T: Primitive>(neighbours: &Neighbours<T>, [across, down]: [&Spans; 2], values: &mut [f32; SIDE]) {
    let [a, b, c, d] = &across.weights;
    *values = [0.0; SIDE];
    for (row, weights) in neighbours.iter().zip(&down.weights) {
        for i in 0..SIDE {
            let at = |column: usize| -> f32 { row[i][column].into() };
            values[i] += weights[i] * ((a[i] * at(0) + b[i] * at(1)) + (c[i] * at(2) + d[i] * at(3)));
        }
    }
}
