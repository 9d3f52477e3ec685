//! From a JPEG's own planes to full-sized RGB or CMYK ones, in libjpeg's arithmetic.

use anyhow::Result;
use fearless_simd::Level;
use libjpeg_turbo_rs::{ColorSpace, Decoder};
use rayon::prelude::*;

use crate::pixels::{Layout, Planes, Sample, Size};
use crate::vectorized;

/// libjpeg does not interpolate in narrower planes.
const LEAST_WIDTH: usize = 3;

/// Each component's samples in a unit, across and down.
fn sampling(decoder: &Decoder) -> Vec<[usize; 2]> {
    let components = decoder.header().components.iter();
    components.map(|component| [component.horizontal_sampling, component.vertical_sampling].map(usize::from)).collect()
}

/// For the common kinds, which this is faster on, and for those whose planes the library cannot put together.
pub fn is_for(decoder: &Decoder) -> bool {
    let (header, sampling) = (decoder.header(), sampling(decoder));
    let is_common = matches!(sampling[..], [[1, 1] | [2, 1] | [2, 2], [1, 1], [1, 1]]);
    let first_is_finest = sampling.iter().all(|other| other[0] <= sampling[0][0] && other[1] <= sampling[0][1]);
    !header.is_lossless && (is_common || !first_is_finest || sampling.len() == 4)
}

/// Components of full size are read into the result's own planes, and converted there.
pub fn decode(bytes: &[u8], decoder: Decoder, size: Size) -> Result<Planes> {
    let (sampling, space, level) = (sampling(&decoder), decoder.jpeg_color_space(), Level::new());
    let finest = [0, 1].map(|axis| sampling.iter().fold(1, |most, factors| most.max(factors[axis])));
    let layout = Layout { size, planes: sampling.len(), sample: Sample::U8 };
    let stored_layout = |&[across, down]: &[usize; 2]| Layout {
        size: Size::new((size.width * across).div_ceil(finest[0]), (size.height * down).div_ceil(finest[1])),
        planes: 1,
        ..layout
    };
    let (mut planes, layouts) = (Planes::new(layout)?, Vec::from_iter(sampling.iter().map(stored_layout)));
    let coarse =
        sampling.iter().map(|factors| (*factors != finest).then(|| Planes::new(stored_layout(factors))).transpose());
    let mut coarse: Vec<Option<Planes>> = coarse.collect::<Result<_>>()?;
    let targets = planes.bytes_mut().chunks_mut(layout.plane_bytes()).zip(&mut coarse);
    let mut targets = Vec::from_iter(targets.map(|(full, coarse)| coarse.as_mut().map_or(full, Planes::bytes_mut)));
    super::components::read(bytes, decoder, &layouts, &mut targets)?;

    let widen = |coarse: &Planes, [across, down]: [usize; 2], y: usize, columns: &mut [u16], wide: &mut [[u8; 2]]| {
        let (Size { width, height }, stored) = (coarse.layout().size, |y: usize| coarse.row::<u8>(0, y));
        let (near, is_halved_down) = (y * down / finest[1], 2 * down == finest[1]);
        let next = if y.is_multiple_of(2) { near.saturating_sub(1) } else { (near + 1).min(height - 1) };
        if across == finest[0] && is_halved_down {
            let row = wide.as_flattened_mut().iter_mut().zip(stored(near).iter().zip(stored(next)));
            row.for_each(|(out, (&near, &far))| {
                *out = ((3 * usize::from(near) + usize::from(far) + 1 + y % 2) / 4) as u8
            });
        } else if 2 * across == finest[0] && (is_halved_down || down == finest[1]) && width >= LEAST_WIDTH {
            let (far, biases) = if is_halved_down { (next, [8, 7]) } else { (near, [4, 8]) };
            vectorized!(level, _ => enlarge(stored(near), stored(far), biases, columns, &mut wide[..width]));
        } else {
            let (row, near) = (wide.as_flattened_mut()[..size.width].iter_mut().enumerate(), stored(near));
            row.for_each(|(x, out)| *out = near[x * across / finest[0]]);
        }
    };

    let mut each: Vec<_> =
        planes.bytes_mut().chunks_mut(layout.plane_bytes()).map(|plane| plane.chunks_mut(layout.row_bytes())).collect();
    let rows: Vec<Vec<_>> = (0..size.height).map(|_| each.iter_mut().flat_map(Iterator::next).collect()).collect();
    let half = size.width.div_ceil(2);
    let scratch = || (vec![0; half + 2], vec![vec![[0; 2]; half]; layout.planes]);
    rows.into_par_iter().enumerate().for_each_init(scratch, |(columns, wide), (y, mut out)| {
        for (plane, wide) in wide.iter_mut().enumerate() {
            match &coarse[plane] {
                Some(coarse) => widen(coarse, sampling[plane], y, columns, wide),
                None => wide.as_flattened_mut()[..size.width].copy_from_slice(&out[plane][..size.width]),
            }
        }
        let full = |plane: usize| &wide[plane].as_flattened()[..size.width];
        let mut converted = 0;
        if let ([red, green, blue, ..], ColorSpace::YCbCr | ColorSpace::Ycck) = (&mut out[..], space) {
            vectorized!(level, _ => convert(full(0), full(1), full(2), red, green, blue));
            converted = 3;
        }
        if space == ColorSpace::Ycck {
            out[..converted].iter_mut().flat_map(|row| &mut row[..size.width]).for_each(|code| *code = !*code);
        }
        (converted..layout.planes).for_each(|plane| out[plane][..size.width].copy_from_slice(full(plane)));
    });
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
