//! Cubic samples at transformed positions.

use super::rows::{Input, Output};
use crate::pixels::{Layout, Primitive, Size, Transform};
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
    with_primitive!(input.sample(), T => in_squares::<T>(input, to_input, output));
}

fn in_squares<T: Primitive>(input: Input, to_input: Transform, output: &mut Output) {
    let [mut across, mut down] = [(); 2].map(|()| Spans { starts: [0; SIDE], weights: [[0.0; SIDE]; 4] });
    let (area, layout) = (output.area, input.planes.layout());
    let (mut values, mut neighbours, mut corners) = ([0.0; SIDE], [[[T::default(); 4]; SIDE]; 4], [0; SIDE]);
    for square in area.tiles(Size::new(SIDE, SIDE)) {
        for y in square.rows() {
            let line = |[a, b, c]: [f64; 3]| [a, a * (square.left as f64 + 0.5) + b * (y as f64 + 0.5) + c];
            let (u, v, w) = (line(to_input.0[0]), line(to_input.0[1]), line(to_input.0[2]));
            let is_inside = vectorized!(input.level, _ => {
                for (spans, line, origin) in [(&mut across, u, input.rect.left), (&mut down, v, input.rect.top)] {
                    spans.set(|i| (line[0] * i + line[1]) / (w[0] * i + w[1]) - (origin as f64 + 0.5));
                }
                find_corners(layout, [&across.starts, &down.starts], &mut corners)
            });
            let [next_x, next_y] = to_input.apply([square.left as f64 + 1.5 * SIDE as f64, y as f64]);
            let next = [(next_x - 0.5 * SIDE as f64) as i64, (next_y as i64).clamp(input.rect.top, input.rect.bottom)];
            for (plane, bytes) in input.planes.bytes().chunks(layout.plane_bytes()).enumerate() {
                input.prefetch(plane, next, 2 * SIDE);
                if is_inside {
                    gather_inside(bytemuck::cast_slice(bytes), layout.pitch(), &corners, &mut neighbours);
                } else {
                    gather(bytemuck::cast_slice(bytes), layout, [&across.starts, &down.starts], &mut neighbours);
                }
                vectorized!(input.level, _ => weigh(&neighbours, [&across, &down], &mut values));
                let at = [(square.left - area.left) as usize, (y - area.top) as usize];
                output.store(plane, at, &values[..square.size().width]);
            }
        }
    }
}

/// Where in a plane each pixel's inputs start. Returns whether all of them lie inside it.
#[inline(always)]
fn find_corners(layout: Layout, [across, down]: [&[i32; SIDE]; 2], corners: &mut [usize; SIDE]) -> bool {
    let (width, height, pitch) = (layout.size.width as i32, layout.size.height as i32, layout.pitch() as u32);
    let mut is_inside = true;
    for ((corner, &x), &y) in corners.iter_mut().zip(across).zip(down) {
        is_inside &= (x >= 0) & (y >= 0) & (x < width - 3) & (y < height - 3);
        *corner = y as u32 as usize * pitch as usize + x as u32 as usize;
    }
    is_inside
}

/// For each of four rows and each pixel, four samples.
type Neighbours<T> = [[[T; 4]; SIDE]; 4];

#[inline(never)]
fn gather_inside<T: Primitive>(samples: &[T], pitch: usize, corners: &[usize; SIDE], neighbours: &mut Neighbours<T>) {
    // Rows of one length need one check.
    let length = samples.len() - 3 * pitch;
    let row = |row: usize| &samples[row * pitch..][..length];
    let rows = [row(0), row(1), row(2), row(3)];
    for (pixel, &corner) in corners.iter().enumerate() {
        for (neighbours, row) in neighbours.iter_mut().zip(rows) {
            neighbours[pixel].copy_from_slice(&row[corner..corner + 4]);
        }
    }
}

fn gather<T: Primitive>(
    samples: &[T],
    layout: Layout,
    [across, down]: [&[i32; SIDE]; 2],
    neighbours: &mut Neighbours<T>,
) {
    let (last_x, last_y) = (layout.size.width as i32 - 1, layout.size.height as i32 - 1);
    for (pixel, (&x, &y)) in across.iter().zip(down).enumerate() {
        for (neighbours, y) in neighbours.iter_mut().zip(y..) {
            let row = &samples[y.clamp(0, last_y) as usize * layout.pitch()..];
            for (neighbour, x) in neighbours[pixel].iter_mut().zip(x..) {
                *neighbour = row[x.clamp(0, last_x) as usize];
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
