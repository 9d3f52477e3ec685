//! Reads rows under a border rule, and writes rows through a finish. All primitives go through these.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::{Level, prelude::*};

use super::finish::RowWriter;
use crate::pixels::{Planes, Primitive, Rect, Sample, prefetch};
use crate::plan::{Border, Finish};
use crate::{vectorized, with_primitive};

/// Inner loops take this many samples at a time, and scratch rows are padded to it.
pub const CHUNK: usize = 64;

pub fn padded(length: usize) -> usize {
    length.next_multiple_of(CHUNK)
}

/// Writes the vectors one after another.
#[inline(always)]
pub fn store_vectors<S: Simd, V: SimdBase<S>, const N: usize>(vectors: [V; N], out: &mut [V::Element]) {
    for (vector, out) in vectors.iter().zip(out.chunks_exact_mut(V::LEN)) {
        vector.store_slice(out);
    }
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Padded rows that start on cache lines.
pub struct Scratch<T> {
    lines: Vec<CacheLine>,
    pitch: usize,
    length: usize,
    element: std::marker::PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    pub fn new(length: usize, rows: usize) -> Self {
        let length = padded(length);
        // An odd number of lines keeps the rows in different cache sets.
        let pitch = (length * size_of::<T>() / size_of::<CacheLine>()) | 1;
        Self { lines: bytemuck::zeroed_vec(pitch * rows), pitch, length, element: std::marker::PhantomData }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        &bytemuck::cast_slice(&self.lines[row * self.pitch..][..self.pitch])[..self.length]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.lines[row * self.pitch..][..self.pitch])[..self.length]
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        let length = self.length;
        self.lines.chunks_mut(self.pitch).map(move |row| &mut bytemuck::cast_slice_mut(row)[..length])
    }
}

/// Planes that hold `rect` of an image. If they are less tall than that, they are a ring of its latest rows.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub planes: &'a Planes,
    pub rect: Rect,
    pub level: Level,
}

impl<'a> Input<'a> {
    pub fn sample(&self) -> Sample {
        self.planes.layout().sample
    }

    pub fn plane_count(&self) -> usize {
        self.planes.layout().planes
    }

    /// The whole of the buffer's row that stands at image row `y`, and its padding.
    #[inline]
    pub fn padded_row<T: Pod>(&self, plane: usize, y: i64, border: Border) -> &'a [T] {
        let row = border.index(y - self.rect.top, self.rect.size().height);
        self.planes.padded_row(plane, if self.is_ring() { row % self.planes.layout().size.height } else { row })
    }

    #[inline]
    fn is_ring(&self) -> bool {
        (self.planes.layout().size.height as i64) < self.rect.bottom - self.rect.top
    }

    /// A row from a pixel that the buffer holds.
    #[inline]
    pub fn bytes_from(&self, plane: usize, [x, y]: [i64; 2]) -> &'a [u8] {
        &self.padded_row::<u8>(plane, y, Border::Replicate)[(x - self.rect.left) as usize * self.sample().bytes()..]
    }

    /// Fills `out` from `(x, y)` on.
    #[inline(always)]
    pub fn read<T: Pod, U: Copy>(
        &self,
        plane: usize,
        [x, y]: [i64; 2],
        border: Border,
        out: &mut [U],
        convert: impl Fn(T) -> U,
    ) {
        let row = &self.padded_row::<T>(plane, y, border)[..self.rect.size().width];
        self.prefetch(plane, [x, y + 2], out.len());
        vectorized!(self.level, _ => extend(row, x - self.rect.left, border, out, &convert));
    }

    /// A tile's rows are too short for the processor to see the next one coming.
    #[inline]
    pub fn prefetch(&self, plane: usize, [x, y]: [i64; 2], length: usize) {
        if !self.is_ring() {
            let row = self.bytes_from(plane, [x.clamp(self.rect.left, self.rect.right), y]);
            prefetch(&row[..row.len().min(length * self.sample().bytes())]);
        }
    }

    /// Reads samples as they are stored, as floats.
    pub fn read_floats(&self, plane: usize, at: [i64; 2], border: Border, out: &mut [f32]) {
        with_primitive!(self.sample(), T => self.read::<T, f32>(plane, at, border, out, Into::into));
    }

    /// A row from `(x, y)` to the end of its padding, if the buffer holds `length` samples there, and room for `padded(length)`.
    #[inline]
    pub fn in_place<T: Primitive>(
        &self,
        plane: usize,
        [x, y]: [i64; 2],
        length: usize,
        border: Border,
    ) -> Option<&'a [T]> {
        let is_held = T::SAMPLE == self.sample() && x >= self.rect.left && x + length as i64 <= self.rect.right;
        let row = is_held.then(|| &self.padded_row::<T>(plane, y, border)[(x - self.rect.left) as usize..]);
        row.filter(|row| row.len() >= padded(length))
    }
}

/// Fills `out` from position `start` of `row`, which may lie outside it.
#[inline(always)]
pub fn extend<T: Copy, U: Copy>(row: &[T], start: i64, border: Border, out: &mut [U], convert: impl Fn(T) -> U) {
    let before = (-start).clamp(0, out.len() as i64) as usize;
    let inside = &row[start.clamp(0, row.len() as i64) as usize..];
    let (head, rest) = out.split_at_mut(before);
    let (body, tail) = rest.split_at_mut(inside.len().min(rest.len()));
    for (out, &sample) in body.iter_mut().zip(inside) {
        *out = convert(sample);
    }
    for (part, first) in [(head, start), (tail, start + (before + body.len()) as i64)] {
        if border == Border::Replicate && !part.is_empty() {
            part.fill(convert(row[border.index(first, row.len())]));
        } else {
            part.iter_mut().zip(first..).for_each(|(out, x)| *out = convert(row[border.index(x, row.len())]));
        }
    }
}

/// One tile's rows of a buffer, plane by plane.
pub struct Target<'t> {
    rows: Vec<&'t mut [u8]>,
    sample: Sample,
    is_ring: bool,
}

impl<'t> Target<'t> {
    /// Splits the planes, which hold `area`, along a grid of tiles.
    pub fn split(planes: &'t mut Planes, area: Rect, tiles: &[Rect]) -> Vec<Self> {
        let layout = planes.layout();
        let mut targets: Vec<Self> = tiles
            .iter()
            .map(|tile| Self {
                rows: Vec::with_capacity(layout.planes * tile.size().height),
                sample: layout.sample,
                is_ring: false,
            })
            .collect();
        let across = tiles.iter().take_while(|tile| tile.top == area.top).count();
        for plane in planes.bytes_mut().chunks_mut(layout.plane_bytes()) {
            let mut rows = plane.chunks_mut(layout.row_bytes());
            for (tiles, targets) in tiles.chunks(across).zip(targets.chunks_mut(across)) {
                for mut row in rows.by_ref().take(tiles[0].size().height) {
                    for (tile, target) in tiles.iter().zip(&mut *targets) {
                        target.rows.extend(row.split_off_mut(..tile.size().width * layout.sample.bytes()));
                    }
                }
            }
        }
        targets
    }

    /// `rows` of a ring, which are no more than it holds.
    pub fn in_ring(ring: &'t mut Planes, rows: Range<usize>) -> Self {
        let layout = ring.layout();
        let (start, length) = (rows.start % layout.size.height, layout.size.width * layout.sample.bytes());
        let mut all = Vec::with_capacity(layout.planes * rows.len());
        for plane in ring.bytes_mut().chunks_mut(layout.plane_bytes()) {
            let (later, first) = plane.split_at_mut(start * layout.row_bytes());
            let in_order = first.chunks_mut(layout.row_bytes()).chain(later.chunks_mut(layout.row_bytes()));
            all.extend(in_order.take(rows.len()).map(|row| &mut row[..length]));
        }
        Self { rows: all, sample: layout.sample, is_ring: true }
    }

    /// `rows` of each plane of a target that is `height` rows tall.
    pub fn band(&mut self, height: usize, rows: Range<usize>) -> Target<'_> {
        let mut all = Vec::with_capacity(self.rows.len() / height * rows.len());
        for plane in self.rows.chunks_mut(height) {
            all.extend(plane[rows.clone()].iter_mut().map(|row| &mut **row));
        }
        Target { rows: all, sample: self.sample, is_ring: self.is_ring }
    }
}

/// Where a primitive's results go. Rows and columns count from the tile's corner.
pub struct Output<'a, 't> {
    target: Target<'t>,
    pub area: Rect,
    pub width: usize,
    pub height: usize,
    pub level: Level,
    base: Option<Input<'a>>,
    factors: [f32; 3],
    divides: bool,
}

impl<'a, 't> Output<'a, 't> {
    /// Without a finish, stored values are on the 0..1 scale.
    pub fn new(target: Target<'t>, area: Rect, level: Level, finish: Option<Finish>, inputs: &[Input<'a>]) -> Self {
        let base = finish.and(inputs.get(1).copied());
        let filtered = finish.map_or(Sample::F32, |_| inputs[0].sample());
        let factors = finish.unwrap_or(Finish::NONE).on_stored(base.map(|base| base.sample()), filtered, target.sample);
        Self {
            target,
            area,
            width: area.size().width,
            height: area.size().height,
            level,
            base,
            factors,
            divides: finish.is_some_and(|finish| finish.divides),
        }
    }

    pub fn sample(&self) -> Sample {
        self.target.sample
    }

    /// For writing samples as they are, with no finish.
    #[inline]
    pub fn row<T: Pod>(&mut self, plane: usize, y: usize) -> &mut [T] {
        bytemuck::cast_slice_mut(self.target.rows[plane * self.height + y])
    }

    /// Whether values of type `V` are stored as they are.
    #[inline]
    pub fn keeps<V: Primitive>(&self) -> bool {
        self.base.is_none() && self.sample() == V::SAMPLE && self.factors[1..] == [1.0, 0.0]
    }

    /// Parts of several rows, for writing samples as they are.
    pub fn rows<T: Pod>(&mut self, plane: usize, rows: Range<usize>, columns: Range<usize>) -> Vec<&mut [T]> {
        let rows = &mut self.target.rows[plane * self.height..][rows];
        rows.iter_mut().map(|row| &mut bytemuck::cast_slice_mut(row)[columns.clone()]).collect()
    }

    #[inline]
    pub fn prefetch_below(&self, plane: usize, [x, y]: [usize; 2], length: usize) {
        if let Some(row) = self.target.rows.get(plane * self.height + y + 2).filter(|_| !self.target.is_ring) {
            let rest = &row[x * self.sample().bytes()..];
            prefetch(&rest[..rest.len().min(length * self.sample().bytes())]);
        }
    }

    /// Row `y` from column `x` on.
    #[inline(always)]
    pub fn writer(&mut self, plane: usize, [x, y]: [usize; 2]) -> RowWriter<'_> {
        let at = [self.area.left + x as i64, self.area.top + y as i64];
        let base = self.base.map(|base| (base.sample(), base.bytes_from(plane % base.plane_count(), at)));
        let (level, sample, factors, divides) = (self.level, self.sample(), self.factors, self.divides);
        RowWriter { out: &mut self.row(plane, y)[x * sample.bytes()..], sample, base, factors, divides, level }
    }

    /// Finishes and stores as many of `values` as fit from column `x` on.
    pub fn store<V: Primitive>(&mut self, plane: usize, [x, y]: [usize; 2], values: &[V]) {
        self.prefetch_below(plane, [x, y], values.len());
        if self.keeps::<V>() {
            let out = &mut self.row::<V>(plane, y)[x..];
            let length = out.len().min(values.len());
            return out[..length].copy_from_slice(&values[..length]);
        }
        self.writer(plane, [x, y]).write(0, values);
    }
}
