//! Real files, against the values that other readers gave.

use std::collections::HashMap;

use anyhow::Result;
use halation::filters::Files;
use halation::io;
use halation::pixels::{Image, Sample};
use libtest_mimic::Trial;

use crate::support::*;

const TOLERANCE: f64 = 0.004;

type Row = HashMap<String, String>;

pub fn trials() -> Vec<Trial> {
    let table = std::fs::read_to_string(corpus().join("expected.tsv")).unwrap_or_default();
    let mut lines = table.lines().map(|line| line.split('\t').map(str::to_owned));
    let columns: Vec<String> = lines.next().into_iter().flatten().collect();
    let mut all = trials![raw_is_developed[Corpus], cmyk_is_converted_as_pillow_does[Corpus, Python]];
    all.extend(lines.map(|cells| {
        let row: Row = columns.iter().cloned().zip(cells).collect();
        let needs_libheif = ["heic/", "avif/"].iter().any(|folder| row["path"].starts_with(folder));
        trial(format!("corpus::{}", row["path"]), if needs_libheif { &[Need::Libheif] } else { &[] }, move || {
            check(&row)
        })
    }));
    all
}

fn check(row: &Row) -> Result<()> {
    let (path, note) = (corpus().join(&row["path"]), &row["note"]);
    if row["path"].ends_with(".cube") {
        let lut = io::FileCache::default().lut(&path)?;
        for (keyword, table) in [("LUT_1D_SIZE ", &lut.shaper), ("LUT_3D_SIZE ", &lut.cube)] {
            let size = note.split("; ").find_map(|part| part.strip_prefix(keyword)?.parse().ok());
            assert_eq!(table.as_ref().map(|table| table.size), size);
        }
        return Ok(());
    }
    let source = io::open(&path)?;
    let image = &source.image;
    assert_eq!(image.size().to_string(), format!("{}x{}", row["width"], row["height"]));
    assert_eq!(source.has_icc, row["has_icc"] == "1", "ICC profile");
    let is_converted = ["CMYK", "YCCK", "RAW"].iter().any(|model| note.contains(model));
    assert_eq!(image.channels(), if is_converted { 3 } else { row["channels"].parse()? }, "channels");
    if let Some(pages) = note.split("; ").find_map(|part| part.strip_suffix(" pages")) {
        assert_eq!(source.pages.to_string(), pages);
    }
    let bits: i32 = row["bit_depth"].trim_end_matches(['f', 'i']).parse()?;
    assert!(image.sample().bits() as i32 >= bits, "depth");
    assert_eq!(image.holds_counts, row["bit_depth"].ends_with('i'));

    let found = means(image, bits, note.contains("premultiplied"));
    for (column, found) in ["mean_r", "mean_g", "mean_b", "mean_a", "corner_mean"].into_iter().zip(found) {
        let is_compared = column == "mean_a" || !note.contains("compare alpha only");
        if let Some(expected) = row[column].parse::<f64>().ok().filter(|_| is_compared) {
            assert!((found - expected).abs() < TOLERANCE, "{column} is {found:.5}, not {expected}");
        }
    }

    // A file cut short is refused, or says so, unless only later frames or trailing data were lost.
    let bytes = std::fs::read(&path)?;
    if let Some(cut) = io::decode(&bytes[..bytes.len() / 2]).ok().filter(|cut| cut.warnings.is_empty()) {
        assert_eq!(means(&cut.image, bits, note.contains("premultiplied")), found, "half the file passed in silence");
    }
    Ok(())
}

/// Red, green, blue, alpha, and the top left corner.
fn means(image: &Image, bits: i32, premultiply: bool) -> [f64; 5] {
    let size = image.size();
    let (corner_width, corner_height) = (size.width.div_ceil(2), size.height.div_ceil(4));
    let mut means = [0.0; 5];
    for (x, y) in (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y))) {
        let alpha = image.alpha.as_ref().map_or(1.0, |alpha| f64::from(alpha.value(0, x, y)));
        means[3] += alpha / size.area() as f64;
        for channel in 0..3 {
            let mut value = f64::from(image.value(if image.is_grey() { 0 } else { channel }, x, y));
            if image.holds_counts {
                value = (value + 2f64.powi(bits - 1)) / (2f64.powi(bits) - 1.0);
            }
            value *= if premultiply { alpha } else { 1.0 };
            means[channel] += value / size.area() as f64;
            if x < corner_width && y < corner_height {
                means[4] += value / (3 * corner_width * corner_height) as f64;
            }
        }
    }
    means
}

fn raw_is_developed() -> Result<()> {
    let source = io::open(&corpus().join("raw/colorchart.dng"))?;
    assert_eq!((source.format, source.image.sample()), ("camera RAW", Sample::U16));
    let [red, green, blue, ..] = means(&source.image, 16, false);
    // LibRaw, with the camera's white balance, gives 0.234, 0.176, 0.219, or brightened 0.350, 0.270, 0.326.
    assert!((0.176..0.27).contains(&green), "it is too dark or too bright: {green}");
    assert!(
        (red / green - 1.31).abs() < 0.1 && (blue / green - 1.22).abs() < 0.1,
        "it has a cast: {red} {green} {blue}"
    );
    Ok(())
}

fn cmyk_is_converted_as_pillow_does() -> Result<()> {
    for name in ["jpeg/video-001.cmyk.jpeg", "jpeg/pil_sample_ycck.jpg", "tiff/flower-separated-contig-08.tif"] {
        let path = corpus().join(name);
        let expected = numbers(&peer("read.py", ["--rgb".as_ref(), path.as_path()])?[0]["values"]);
        let difference = largest_difference(&values(&io::open(&path)?.image), &expected);
        assert!(difference < 1.5 / 255.0, "{name} is {difference} off");
    }
    Ok(())
}
