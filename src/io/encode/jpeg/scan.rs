//! The coded pixels of a baseline JPEG, straight from planes, with the standard's tables.

use std::ops::Range;

use fearless_simd::{Level, prelude::*};
use libjpeg_turbo_rs::encode::huffman_encode::build_huff_table;
use libjpeg_turbo_rs::encode::tables::*;

use super::blocks::{CHROMA_SPANS, Coefficients, MOST_LANES, add_row, factors};
use crate::pixels::{Planes, prefetch};
use crate::vectorized;

/// Four of luma, and two of chroma.
const MOST_BLOCKS: usize = 6;
/// Codes are listed first and then packed in batches, so that no load waits for the address of a store.
const BATCH: usize = 8;
const MOST_CODES: usize = MOST_LANES * MOST_BLOCKS * 64 + BATCH;
const END_OF_BLOCK: usize = 0;
const SIXTEEN_ZEROS: usize = 0xf0;

/// Bits to write, above five bits with their number.
type Code = u32;
/// For each symbol, its code with room for a value's bits. Adding the value completes it.
type Codes = [Code; 256];

struct Component {
    factors: [f32; 64],
    dc: Codes,
    ac: Codes,
}

pub struct Scan<'a> {
    planes: &'a Planes,
    /// Blocks of luma in a unit, across and down.
    sampling: [usize; 2],
    components: [Component; 3],
}

impl<'a> Scan<'a> {
    pub fn new(planes: &'a Planes, quality: u8, sampling: [usize; 2]) -> Self {
        let codes = |counts: &[u8; 17], symbols: &[u8]| {
            let table = build_huff_table(counts, symbols);
            std::array::from_fn(|symbol| {
                let (code, length) = (u32::from(table.ehufco[symbol]), u32::from(table.ehufsi[symbol]));
                code << (symbol & 15) << 5 | length
            })
        };
        let luma = Component {
            factors: factors(&quality_scale_quant_table(&STD_LUMINANCE_QUANT_TABLE, quality), 1.0),
            dc: codes(&DC_LUMINANCE_BITS, &DC_LUMINANCE_VALUES),
            ac: codes(&AC_LUMINANCE_BITS, &AC_LUMINANCE_VALUES),
        };
        let summed = (sampling[0] * sampling[1]) as f32;
        let [blue, red] = CHROMA_SPANS.map(|span| Component {
            factors: factors(&quality_scale_quant_table(&STD_CHROMINANCE_QUANT_TABLE, quality), span * summed),
            dc: codes(&DC_CHROMINANCE_BITS, &DC_CHROMINANCE_VALUES),
            ac: codes(&AC_CHROMINANCE_BITS, &AC_CHROMINANCE_VALUES),
        });
        Self { planes, sampling, components: [luma, blue, red] }
    }

    /// Appends one restart interval.
    pub fn encode(&self, level: Level, rows: Range<usize>, out: &mut Vec<u8>) {
        match self.sampling[0] {
            1 => vectorized!(level, simd => self.encode_with::<_, 1>(simd, rows, out)),
            _ => vectorized!(level, simd => self.encode_with::<_, 2>(simd, rows, out)),
        }
    }

    #[inline(always)]
    fn encode_with<S: Simd, const ACROSS: usize>(&self, simd: S, rows: Range<usize>, out: &mut Vec<u8>) {
        let (layout, down, lanes) = (self.planes.layout(), self.sampling[1], S::f32s::LEN);
        let (luma_blocks, empty) = (ACROSS * down, [S::f32s::splat(simd, 0.0); 64]);
        let component_of = |block: usize| (block + 1).saturating_sub(luma_blocks);
        let mut coefficients: Vec<Coefficients> = bytemuck::zeroed_vec(luma_blocks + layout.planes - 1);
        let (mut luma, mut previous) = ([empty; 4], [0; 3]);
        let (mut codes, mut bits) = ([0; MOST_CODES], Bits { bytes: vec![0; 4 * MOST_CODES], pending: 0, count: 0 });
        for top in rows.clone().step_by(8 * down) {
            let row =
                |y: usize| [0, 1, 2].map(|plane| self.planes.row::<u8>(plane % layout.planes, y.min(rows.end - 1)));
            let band: Vec<[&[u8]; 3]> = (top..top + 8 * down).map(row).collect();
            for left in (0..layout.size.width).step_by(8 * ACROSS * lanes) {
                let mut chroma = [empty; 2];
                for (y, [red, green, blue]) in band.iter().enumerate() {
                    let rgb = [&red[left..], &green[left..], &blue[left..]];
                    add_row::<S, ACROSS>(simd, rgb, (y, down), &mut luma, &mut chroma);
                    for row in rgb {
                        prefetch(row.chunks(8 * ACROSS * lanes).nth(1).unwrap_or_default());
                    }
                }
                let samples = luma[..luma_blocks].iter_mut().chain(&mut chroma);
                for (block, (coefficients, samples)) in coefficients.iter_mut().zip(samples).enumerate() {
                    coefficients.set(simd, samples, &self.components[component_of(block)].factors);
                }
                let mut count = 0;
                for lane in 0..(layout.size.width - left).div_ceil(8 * ACROSS).min(lanes) {
                    for (block, coefficients) in coefficients.iter().enumerate() {
                        let (component, out) = (component_of(block), codes[count..].first_chunk_mut().expect("room"));
                        count += self.components[component].code(coefficients, lane, &mut previous[component], out);
                    }
                }
                codes[count..count + BATCH].fill(0);
                bits.append(&codes[..count.next_multiple_of(BATCH)], out);
            }
        }
        // Ones fill the last byte.
        bits.append(&[0x7f << 5 | 7, 0, 0, 0, 0, 0, 0, 0], out);
    }
}

impl Component {
    /// Lists a block's codes, and returns their number.
    #[inline(always)]
    fn code(&self, block: &Coefficients, lane: usize, previous: &mut i32, out: &mut [Code; 64]) -> usize {
        let change = block.values[0][lane] - std::mem::replace(previous, block.values[0][lane]);
        let length = 32 - change.unsigned_abs().leading_zeros();
        out[0] = self.dc[length as usize] + (((change + (change >> 31)) & ((1 << length) - 1)) << 5) as u32 + length;

        let half = |half: usize| u64::from(block.present[half][lane] as u32);
        let (mut present, mut next, mut count) = (half(1) << 32 | half(0) & !1, 1, 1);
        while present != 0 {
            let place = present.trailing_zeros() as usize;
            let (mut zeros, value) = (place - next, block.values[place][lane] as u32);
            while zeros >= 16 {
                (out[count % 64], count, zeros) = (self.ac[SIXTEEN_ZEROS], count + 1, zeros - 16);
            }
            out[count % 64] = self.ac[zeros << 4 | value as usize & 15] + value;
            (present, next, count) = (present & (present - 1), place + 1, count + 1);
        }
        if next < 64 {
            (out[count], count) = (self.ac[END_OF_BLOCK], count + 1);
        }
        count
    }
}

struct Bits {
    bytes: Vec<u8>,
    /// Its low `count` bits are less than a byte.
    pending: u64,
    count: u32,
}

impl Bits {
    /// Takes whole batches. Each pair writes eight bytes, since a test for a full word would often be mispredicted.
    #[inline(always)]
    fn append(&mut self, codes: &[Code], out: &mut Vec<u8>) {
        let (bytes, mut written, mut pending, mut count) = (&mut self.bytes[..], 0, self.pending, self.count);
        for batch in codes.as_chunks::<BATCH>().0 {
            let pairs: [(u64, u32); BATCH / 2] = std::array::from_fn(|pair| {
                let (first, second) = (batch[2 * pair], batch[2 * pair + 1]);
                (u64::from(first >> 5) << (second & 31) | u64::from(second >> 5), (first & 31) + (second & 31))
            });
            for (bits, length) in pairs {
                (pending, count) = (pending << length | bits, count + length);
                bytes[written..written + 8].copy_from_slice(&pending.rotate_right(count).to_be_bytes());
                (written, count) = (written + count as usize / 8, count % 8);
            }
        }
        (self.pending, self.count) = (pending, count);

        // A zero follows each byte that would start a marker.
        let mut start = 0;
        for (index, chunk) in bytes.as_chunks::<16>().0[..written.div_ceil(16)].iter().enumerate() {
            if chunk.iter().fold(false, |found, &byte| found | (byte == 0xff)) {
                for end in (16 * index..written).take(16).filter(|&at| bytes[at] == 0xff) {
                    out.extend_from_slice(&bytes[start..=end]);
                    out.push(0);
                    start = end + 1;
                }
            }
        }
        out.extend_from_slice(&bytes[start..written]);
    }
}

#[cfg(test)]
mod tests {
    use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling, read_coefficients};

    use super::*;
    use crate::io::jpeg_markers::{END_OF_IMAGE, START_OF_SCAN, find_segment};
    use crate::pixels::{Layout, Sample, Size};

    /// The standard's formulas for one frequency of one block.
    fn exact(planes: &Planes, component: usize, [across, down]: [usize; 2], block: [usize; 2], index: usize) -> f64 {
        let Layout { size, planes: count, .. } = planes.layout();
        let sample = |x: usize, y: usize| {
            let code = |plane: usize| planes.row::<u8>(plane % count, y.min(size.height - 1))[x.min(size.width - 1)];
            let [red, green, blue] = [0, 1, 2].map(|plane| f64::from(code(plane)));
            let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
            [luma - 128.0, (blue - luma) / 1.772, (red - luma) / 1.402][component]
        };
        let wave = |frequency: usize, at: usize| match frequency {
            0 => 0.125f64.sqrt(),
            _ => 0.5 * (((2 * at + 1) * frequency) as f64 * std::f64::consts::PI / 16.0).cos(),
        };
        let places = (0..8 * down).flat_map(|y| (0..8 * across).map(move |x| (x, y)));
        let term = |(x, y)| {
            let weight = wave(index % 8, x / across) * wave(index / 8, y / down);
            weight * sample(8 * across * block[0] + x, 8 * down * block[1] + y)
        };
        places.map(term).sum::<f64>() / (across * down) as f64
    }

    #[test]
    fn each_coefficient_is_the_nearest_step_on_every_instruction_set() {
        let mut levels = vec![Level::baseline(), Level::new()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(Level::new().as_avx2().map(Simd::level));
        let kinds = [(1, [1, 1], Subsampling::S444), (3, [1, 1], Subsampling::S444)];
        let kinds = kinds.into_iter().chain([(3, [2, 1], Subsampling::S422), (3, [2, 2], Subsampling::S420)]);
        for ((count, sampling, chroma), quality) in kinds.flat_map(|kind| [1, 60, 100].map(|quality| (kind, quality))) {
            // Noise, the strongest waves, and a faint last frequency after a long run of zeros.
            let size = Size::new(299, 27);
            let planes =
                Planes::from_fn(Layout { size, planes: count, sample: Sample::U8 }, |plane, x, y| match x / 80 {
                    0 => fastrand::Rng::with_seed((plane + 3 * (x + 300 * y)) as u64).f32(),
                    1 => ((x.div_ceil(2) + plane) % 2) as f32,
                    2 => ((x / 16 + plane / 2) % 2) as f32,
                    _ => 0.5 + 0.2 * ((x + y) % 2) as f32,
                })
                .unwrap();
            let (blank, format) = (vec![0; count * size.area()], [PixelFormat::Grayscale, PixelFormat::Rgb][count / 3]);
            let encoder = Encoder::new(&blank, size.width, size.height, format).quality(quality).subsampling(chroma);
            let header = encoder.force_baseline(true).encode().unwrap();
            for &level in &levels {
                let mut file = header[..find_segment(&header, START_OF_SCAN).unwrap().end].to_vec();
                Scan::new(&planes, quality, sampling).encode(level, 0..size.height, &mut file);
                let read = read_coefficients(&[&file[..], &END_OF_IMAGE].concat()).unwrap();
                for (component, stored) in read.components.iter().enumerate() {
                    let steps = read.quant_tables[usize::from(stored.quant_table_index)];
                    for (number, block) in stored.blocks.iter().enumerate() {
                        let at = [number % stored.blocks_x, number / stored.blocks_x];
                        for (&got, index) in block.iter().zip(libjpeg_turbo_rs::common::tables::ZIGZAG_ORDER) {
                            let wanted =
                                exact(&planes, component, if component == 0 { [1, 1] } else { sampling }, at, index);
                            let wanted = wanted / f64::from(steps[index]);
                            assert!(
                                (f64::from(got) - wanted).abs() < 0.501,
                                "{got} for {wanted} at {at:?}, {chroma:?}"
                            );
                        }
                    }
                }
            }
        }
    }
}
