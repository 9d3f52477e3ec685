//! From one stored row to numbers.

use super::page::{Number, Page, Predictor};

/// Fills `values` with the row's codes or floats. Every code of up to 24 bits is exact as a float.
pub fn unpack(page: &Page, packed: &[u8], scratch: &mut Vec<u8>, values: &mut [f32]) {
    if !page.bits.is_multiple_of(8) {
        return unpack_bits(page, packed, values);
    }
    scratch.clear();
    scratch.extend_from_slice(packed);
    match page.bits {
        8 => unpack_words::<1>(page, scratch, values),
        16 => unpack_words::<2>(page, scratch, values),
        24 => unpack_words::<3>(page, scratch, values),
        32 => unpack_words::<4>(page, scratch, values),
        _ => unpack_words::<8>(page, scratch, values),
    }
}

fn unpack_words<const N: usize>(page: &Page, row: &mut Vec<u8>, values: &mut [f32]) {
    let stride = page.chunk_samples();
    if page.predictor == Predictor::Float {
        // The bytes are differenced, after being sorted from the most significant to the least.
        (stride..row.len()).for_each(|index| row[index] = row[index].wrapping_add(row[index - stride]));
        let count = values.len();
        *row = (0..count)
            .flat_map(|index| std::array::from_fn::<u8, N, _>(|byte| row[(N - 1 - byte) * count + index]))
            .collect();
    }
    let words = row.as_chunks_mut::<N>().0;
    if page.is_big_endian && page.predictor != Predictor::Float {
        words.iter_mut().for_each(|word| word.reverse());
    }
    if page.predictor == Predictor::Horizontal {
        for index in stride..words.len() {
            let sum = widen(words[index]).wrapping_add(widen(words[index - stride]));
            words[index].copy_from_slice(&sum.to_le_bytes()[..N]);
        }
    }
    match (page.number, N) {
        (Number::Unsigned, ..=3) => convert(words, values, |code| code as i32 as f32),
        (Number::Unsigned, _) => convert(words, values, |code| code as f32),
        (Number::Signed, _) => convert(words, values, |code| signed(code, 8 * N)),
        (Number::Float, 2) => convert(words, values, |code| half::f16::from_bits(code as u16).to_f32()),
        (Number::Float, 4) => convert(words, values, |code| f32::from_bits(code as u32)),
        (Number::Float, _) => convert(words, values, |code| f64::from_bits(code) as f32),
    }
}

/// Depths that are not whole bytes are packed from the most significant bit, in either byte order.
fn unpack_bits(page: &Page, packed: &[u8], values: &mut [f32]) {
    let (mut bytes, mut window, mut held) = (packed.iter(), 0u64, 0);
    for value in values {
        while held < page.bits {
            window = window << 8 | u64::from(bytes.next().copied().unwrap_or(0));
            held += 8;
        }
        held -= page.bits;
        let code = window >> held & ((1 << page.bits) - 1);
        *value = if page.number == Number::Signed { signed(code, page.bits) } else { code as f32 };
    }
}

#[inline(always)]
fn convert<const N: usize>(words: &[[u8; N]], values: &mut [f32], number: impl Fn(u64) -> f32) {
    values.iter_mut().zip(words).for_each(|(value, &word)| *value = number(widen(word)));
}

#[inline(always)]
fn widen<const N: usize>(word: [u8; N]) -> u64 {
    let mut bytes = [0; 8];
    bytes[..N].copy_from_slice(&word);
    u64::from_le_bytes(bytes)
}

#[inline(always)]
fn signed(code: u64, bits: usize) -> f32 {
    ((code << (64 - bits)) as i64 >> (64 - bits)) as f32
}
