//! Files that other programs wrote, and files that are damaged.

use anyhow::Result;
use halation::io::{self, Format};
use halation::pixels::{Sample, Size};

use crate::support::{Folder, assert_says, corpus, encoded, failure, largest_difference, noise, numbers, peer, values};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        reads_what_other_programs_write[Python],
        content_decides_the_format,
        jpeg_gives_libjpegs_very_samples,
        jpeg_may_sample_chroma_more_finely_than_luma[Python],
        a_large_file_is_read_whole,
        bad_files_name_their_cause,
        huge_sizes_are_refused,
        a_file_cut_anywhere_never_passes_in_silence,
        other_programs_files_cut_anywhere_never_pass_in_silence[Python],
        real_files_cut_short_never_pass_in_silence[Corpus],
        damage_anywhere_is_never_a_crash,
        float_maps_run_bottom_up_in_either_byte_order,
    ]
}

fn reads_what_other_programs_write() -> Result<()> {
    let folder = Folder::new();
    let cases = peer("write.py", [folder.path("")])?;
    assert!(cases.len() > 100);
    let check = |case: &serde_json::Value| {
        let source =
            io::open_page(&folder.path(case["file"].as_str().unwrap()), case["page"].as_u64().unwrap() as usize)?;
        let (image, expected) = (&source.image, numbers(&case["values"]));
        let shape = serde_json::json!([image.size().height, image.size().width, image.channels()]);
        anyhow::ensure!(shape == case["shape"], "its shape is {shape}");
        anyhow::ensure!(image.holds_counts == case["counts"], "counts");
        let difference = largest_difference(&values(image), &expected);
        anyhow::ensure!(f64::from(difference) <= case["tolerance"].as_f64().unwrap(), "it is {difference} off");
        let warnings = source.warnings.concat();
        anyhow::ensure!(warnings.contains(case["warning"].as_str().unwrap_or("")), "its warnings are {warnings:?}");
        if let Some(expected) = case["pixel_size"].as_f64() {
            let size = source.metadata.density.and_then(io::Density::pixel_size_micrometres);
            anyhow::ensure!(size.is_some_and(|[x, _]| (x / expected - 1.0).abs() < 1e-6), "its pixel size is {size:?}");
        }
        Ok(())
    };
    let failures: Vec<String> =
        cases.iter().filter_map(|case| Some(format!("{}: {:#}", case["file"], check(case).err()?))).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn jpeg_gives_libjpegs_very_samples() -> Result<()> {
    use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling::*, decompress};
    for (width, height) in [(1, 1), (4, 9), (5, 1), (6, 2), (7, 3), (16, 16), (131, 18), (258, 33)] {
        let samples = noise(Size::new(width, height), 3, Sample::U8).to_interleaved::<u8>();
        for (chroma, is_progressive) in [(S444, false), (S422, false), (S420, false), (S420, true), (S440, false)] {
            let encoder = Encoder::new(&samples, width, height, PixelFormat::Rgb).quality(98).subsampling(chroma);
            let file = encoder.progressive(is_progressive).encode()?;
            let read = io::decode(&file)?.image.to_interleaved::<u8>();
            assert!(read == decompress(&file)?.data, "{width}x{height} at {chroma:?}");
        }
    }
    Ok(())
}

fn jpeg_may_sample_chroma_more_finely_than_luma() -> Result<()> {
    let (folder, samples) = (Folder::new(), noise(Size::new(37, 21), 3, Sample::U8).to_interleaved::<u8>());
    for factors in [[(1, 1), (2, 2), (2, 2)], [(2, 1), (1, 2), (1, 1)], [(1, 1), (4, 1), (1, 1)]] {
        let encoder = libjpeg_turbo_rs::Encoder::new(&samples, 37, 21, libjpeg_turbo_rs::PixelFormat::Rgb);
        let path = folder.write("odd.jpg", encoder.sampling_factors(factors.into()).encode()?);
        let expected = numbers(&peer("read.py", [&path])?[0]["values"]);
        assert!(largest_difference(&values(&io::open(&path)?.image), &expected) < 1e-6, "{factors:?}");
    }
    Ok(())
}

fn content_decides_the_format() -> Result<()> {
    let (folder, image) = (Folder::new(), noise(Size::new(5, 4), 3, Sample::U8));
    for name in ["really-a-png.jpg", "no-extension"] {
        let source = io::open(&folder.write(name, encoded(&image, Format::Png)?))?;
        assert_eq!((source.format, values(&source.image)), ("PNG", values(&image)));
    }
    Ok(())
}

fn a_large_file_is_read_whole() -> Result<()> {
    let mut samples = vec![0; 4099 * 4101];
    fastrand::Rng::with_seed(2).fill(&mut samples);
    let folder = Folder::new();
    folder.write("large.pgm", [&b"P5 4099 4101 255\n"[..], &samples].concat());
    assert!(folder.open("large.pgm").to_interleaved::<u8>() == samples);
    Ok(())
}

fn bad_files_name_their_cause() -> Result<()> {
    let folder = Folder::new();
    let image = noise(Size::new(64, 64), 3, Sample::U8);
    let (jpeg, png) = (encoded(&image, Format::Jpeg)?, encoded(&image, Format::Png)?);
    let cases: [(&str, &[u8], &str); 4] = [
        ("empty.jpg", b"", "empty"),
        ("page.jpg", b"<!DOCTYPE html><title>Not found</title>", "not an image"),
        ("cut.jpg", &jpeg[..jpeg.len() / 2], "truncated"),
        ("cut.png", &png[..png.len() / 2], "truncated"),
    ];
    for (name, bytes, cause) in cases {
        assert_says(&failure(io::open(&folder.write(name, bytes))), &[name, cause]);
    }
    assert_says(&failure(io::open(&folder.path("missing.png"))), &["missing.png", "No such file"]);
    assert_says(&failure(io::open(&folder.path(""))), &["folder"]);
    assert_says(&failure(io::open_page(&folder.write("one.png", png), 1)), &["no page 2"]);
    Ok(())
}

fn huge_sizes_are_refused() -> Result<()> {
    let mut png = Vec::new();
    png::Encoder::new(&mut png, 400_000, 400_000).write_header()?;
    for file in [&png[..], b"P5 400000 400000 255\n", b"Pf 400000 400000 -1\n"] {
        assert_says(&failure(io::decode(file)), &["400000x400000", "limit"]);
    }
    Ok(())
}

fn small_files() -> Result<Vec<Vec<u8>>> {
    let formats = [Format::Jpeg, Format::Png, Format::Tiff, Format::WebP, Format::Exr];
    formats.into_iter().map(|format| encoded(&noise(Size::new(21, 40), 3, format.depths()[0]), format)).collect()
}

/// The lengths at which a file opens with no warning, and with other pixels than it has when whole.
fn silent_cuts(file: &[u8], lengths: impl Iterator<Item = usize>) -> Vec<usize> {
    let Ok(whole) = io::decode(file) else { return Vec::new() };
    let pixels = |source: &io::Source| values(&source.image).into_iter().map(f32::to_bits).collect::<Vec<_>>();
    let is_silent = |cut: io::Source| {
        cut.warnings.iter().all(|warning| whole.warnings.contains(warning)) && pixels(&cut) != pixels(&whole)
    };
    lengths.filter(|&length| io::decode(&file[..length]).is_ok_and(is_silent)).collect()
}

fn a_file_cut_anywhere_never_passes_in_silence() -> Result<()> {
    let plain = [&b"P2 2 2 255 1 20 3 255\n"[..], b"P3 1 1 255 1 2 34\n", b"P1 2 2 1 0 0 1\n"].map(<[u8]>::to_vec);
    for file in small_files()?.into_iter().chain(plain) {
        let lengths = (0..file.len()).rev().step_by(if file.len() < 100 { 1 } else { 7 });
        assert_eq!(silent_cuts(&file, lengths), [0; 0], "{} of {} bytes", io::decode(&file)?.format, file.len());
    }
    Ok(())
}

fn assert_no_silent_cuts(folder: &std::path::Path, lengths: impl Fn(usize) -> Vec<usize>) -> Result<()> {
    let mut faults = Vec::new();
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let file = std::fs::read(entry.path())?;
        let cuts = silent_cuts(&file, lengths(file.len()).into_iter());
        faults.extend((!cuts.is_empty()).then(|| format!("{:?} of {}: {cuts:?}", entry.file_name(), file.len())));
    }
    anyhow::ensure!(faults.is_empty(), "{faults:#?}");
    Ok(())
}

fn other_programs_files_cut_anywhere_never_pass_in_silence() -> Result<()> {
    let folder = Folder::new();
    peer("write.py", [folder.path("")])?;
    assert_no_silent_cuts(&folder.path(""), |whole| {
        (0..whole).step_by(whole / 40 + 1).chain(whole - 8..whole).collect()
    })
}

fn real_files_cut_short_never_pass_in_silence() -> Result<()> {
    assert_no_silent_cuts(&corpus(), |whole| vec![whole / 3, whole * 9 / 10, whole.saturating_sub(20)])
}

fn damage_anywhere_is_never_a_crash() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(5);
    let small_only = |bytes| if bytes < 1 << 24 { Ok(()) } else { anyhow::bail!("too large for this test") };
    let folder = Folder::new();
    for file in small_files()? {
        for _ in 0..200 {
            let mut damaged = file.clone();
            let place = if random.bool() { random.usize(..200) } else { file.len() - 1 - random.usize(..400) };
            damaged[place] = random.u8(..);
            if let Err(error) = io::open_admitted(&folder.write("damaged", damaged), 0, &small_only) {
                assert!(!format!("{error:#}").contains("internal error"), "byte {place}: {error:#}");
            }
        }
    }
    Ok(())
}

fn float_maps_run_bottom_up_in_either_byte_order() -> Result<()> {
    // In little-endian order, 8.00001 starts with a byte that looks like a line break.
    let stored = [8.00001f32, -5.0, 1e6, 0.25];
    let little = [b"Pf\n2 2\n-1.0\n".to_vec(), stored.map(f32::to_le_bytes).concat()].concat();
    let big = [b"Pf\r\n2 2\r\n1.0\r\n".to_vec(), stored.map(f32::to_be_bytes).concat()].concat();
    for file in [little, big] {
        assert_eq!(values(&io::decode(&file)?.image), [1e6, 0.25, 8.00001, -5.0]);
    }
    Ok(())
}
