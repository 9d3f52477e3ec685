//! Colour look-up tables.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Image;

/// RGB entries at `size` even steps from `domain_min` to `domain_max`, along one axis or three.
#[derive(Clone, Debug, PartialEq)]
pub struct LutTable {
    pub size: usize,
    pub domain_min: [f32; 3],
    pub domain_max: [f32; 3],
    /// In a cube, red varies fastest. The fourth number is padding, so that one load fetches an entry.
    pub entries: Arc<[[f32; 4]]>,
}

/// A curve for each channel, then a cube. At least one is present, and each has 2 or more steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Lut {
    pub shaper: Option<LutTable>,
    pub cube: Option<LutTable>,
}

impl Lut {
    pub const MAX_CUBE_SIZE: usize = 256;
    pub const MAX_SHAPER_SIZE: usize = 65536;

    /// Reads a Hald image: a square that lists the entries of a cube row by row.
    pub fn from_hald(image: &Image) -> Result<Self> {
        let size = image.size();
        let steps = (size.area() as f64).cbrt().round() as usize;
        ensure!(
            size.width == size.height && steps.pow(3) == size.area() && (2..=Self::MAX_CUBE_SIZE).contains(&steps),
            "a Hald image is a square whose side is a cube from 8 to 4096, but this is {size}"
        );
        let entry = |index: usize| {
            let value = |channel| {
                image.value(if image.is_grey() { 0 } else { channel }, index % size.width, index / size.width)
            };
            [value(0), value(1), value(2), 0.0]
        };
        Ok(Self { shaper: None, cube: Some(LutTable::over_unit_range(steps, (0..size.area()).map(entry).collect())) })
    }
}

impl LutTable {
    pub fn over_unit_range(size: usize, entries: Arc<[[f32; 4]]>) -> Self {
        Self { size, domain_min: [0.0; 3], domain_max: [1.0; 3], entries }
    }
}
