//! From a JPEG's own planes straight to RGB planes, in libjpeg's arithmetic and so with its very samples.

use anyhow::Result;
use fearless_simd::Level;
use libjpeg_turbo_rs::{ColorSpace, Decoder, RawImage};
use rayon::prelude::*;

use crate::pixels::{Layout, Planes, Sample, Size};
use crate::vectorized;

/// libjpeg does not interpolate the chroma of narrower images.
const LEAST_WIDTH: usize = 5;

/// Pixels for each sample of chroma, across and down, if the file is of a common kind.
pub fn subsampling(decoder: &Decoder) -> Option<[usize; 2]> {
    let header = decoder.header();
    let is_plain = header.precision == 8 && !header.is_lossless && decoder.jpeg_color_space() == ColorSpace::YCbCr;
    let factors =
        header.components.iter().map(|component| [component.horizontal_sampling, component.vertical_sampling]);
    match Vec::from_iter(factors)[..] {
        [luma @ ([1, 1] | [2, 1] | [2, 2]), [1, 1], [1, 1]] if is_plain && usize::from(header.width) >= LEAST_WIDTH => {
            Some(luma.map(usize::from))
        }
        _ => None,
    }
}

pub fn to_rgb(raw: &RawImage, [across, down]: [usize; 2]) -> Result<Planes> {
    let (size, level) = (Size::new(raw.width, raw.height), Level::new());
    let (layout, chroma) = (
        Layout { size, planes: 3, sample: Sample::U8 },
        Size::new(size.width.div_ceil(across), size.height.div_ceil(down)),
    );
    let stored = |plane: usize, y: usize, width: usize| &raw.planes[plane][y * raw.plane_widths[plane]..][..width];

    let mut planes = Planes::new(layout)?;
    let mut each = planes.bytes_mut().chunks_mut(layout.plane_bytes());
    let [red, green, blue] = [(); 3].map(|()| each.next().expect("three planes").par_chunks_mut(layout.row_bytes()));
    let scratch = || (vec![0; chroma.width + 2], [(); 2].map(|()| vec![[0; 2]; chroma.width]));
    (red, green, blue).into_par_iter().enumerate().for_each_init(
        scratch,
        |(columns, wide), (y, (red, green, blue))| {
            let near = y / down;
            let far = if y % 2 == 0 { near.saturating_sub(down - 1) } else { (near + down - 1).min(chroma.height - 1) };
            let mut rows = [1, 2].map(|plane| stored(plane, near, chroma.width));
            if across == 2 {
                for (index, wide) in wide.iter_mut().enumerate() {
                    let (far, biases) = (stored(index + 1, far, chroma.width), if down == 2 { [8, 7] } else { [4, 8] });
                    vectorized!(level, _ => enlarge(rows[index], far, biases, columns, wide));
                    rows[index] = wide.as_flattened();
                }
            }
            vectorized!(level, _ => convert(stored(0, y, size.width), rows[0], rows[1], red, green, blue));
        },
    );
    Ok(planes)
}

/// Weighs the nearer row and the nearer column three to one. The biases make rounding alternate.
#[inline(always)]
fn enlarge(near: &[u8], far: &[u8], [even, odd]: [u16; 2], columns: &mut [u16], out: &mut [[u8; 2]]) {
    for ((column, &near), &far) in columns[1..].iter_mut().zip(near).zip(far) {
        *column = 3 * u16::from(near) + u16::from(far);
    }
    (columns[0], columns[near.len() + 1]) = (columns[1], columns[near.len()]);
    for (((out, left), middle), right) in out.iter_mut().zip(&*columns).zip(&columns[1..]).zip(&columns[2..]) {
        *out = (((3 * middle + left + even) >> 4) | ((3 * middle + right + odd) >> 4) << 8).to_le_bytes();
    }
}

#[inline(always)]
fn convert(luma: &[u8], to_blue: &[u8], to_red: &[u8], red: &mut [u8], green: &mut [u8], blue: &mut [u8]) {
    let (stored, out) = (luma.iter().zip(to_blue).zip(to_red), red.iter_mut().zip(green).zip(blue));
    for (((&luma, &to_blue), &to_red), ((red, green), blue)) in stored.zip(out) {
        let (to_blue, to_red) = (i32::from(to_blue) - 128, i32::from(to_red) - 128);
        let plus = |change: i32| (i16::from(luma) + ((change + 0x8000) >> 16) as i16).clamp(0, 255) as u8;
        (*red, *green, *blue) = (plus(91881 * to_red), plus(-22554 * to_blue - 46802 * to_red), plus(116130 * to_blue));
    }
}
