//! What the encoders write, as this and other programs read it.

use anyhow::Result;
use halation::io::{self, Encoding, Format, Metadata, Subsampling};
use halation::pixels::{Image, Sample, Size};

use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        lossless_formats_return_every_sample,
        other_programs_read_lossless_files_exactly[Python],
        other_programs_read_lossy_files[Python, Libheif],
        jpeg_strips_join_into_what_one_pass_gives,
        avif_keeps_channels_and_depth[Libheif],
        exr_stores_colour_multiplied_by_alpha[Python],
        large_webp_files_keep_their_pixels,
        a_failed_write_leaves_nothing_and_keeps_what_was_there,
    ]
}

const LOSSY_TOLERANCE: f32 = 8.0 / 255.0;

/// Every channel layout and depth that comes back exactly.
fn exact_cases(size: Size) -> Vec<(Format, Image)> {
    let layouts = [
        (Format::Png, &[1, 2, 3, 4][..]),
        (Format::Tiff, &[1, 2, 3, 4]),
        (Format::WebP, &[3, 4]),
        (Format::Exr, &[1, 3]),
    ];
    let mut cases = Vec::new();
    for (format, layouts) in layouts {
        for &channels in layouts {
            cases.extend(format.depths().iter().map(|&sample| (format, noise(size, channels, sample))));
        }
    }
    cases
}

fn lossless_formats_return_every_sample() -> Result<()> {
    // The last is several strips in every layout.
    for (format, image) in [Size::new(1, 1), Size::new(65, 3), Size::new(1031, 530)].into_iter().flat_map(exact_cases) {
        let read = io::decode(&encoded(&image, format)?)?.image;
        let case = format!("{format}, {} channels of {}, {}", image.channels(), image.sample(), image.size());
        assert!(read.sample() == image.sample() && values(&read) == values(&image), "{case}");
    }
    Ok(())
}

/// Each image's largest difference from what another program reads in its file.
fn differences_seen_by_others(files: &[(String, Vec<u8>, Image)]) -> Result<Vec<(String, f32)>> {
    let folder = Folder::new();
    let read = peer("read.py", files.iter().map(|(name, bytes, _)| folder.write(name, bytes)))?;
    assert_eq!(read.len(), files.len());
    Ok(files
        .iter()
        .zip(read)
        .map(|((name, _, image), read)| (name.clone(), largest_difference(&values(image), &numbers(&read["values"]))))
        .collect())
}

fn other_programs_read_lossless_files_exactly() -> Result<()> {
    let tall = [(Format::Png, 1, Sample::U16), (Format::Tiff, 1, Sample::U16), (Format::Exr, 3, Sample::F32)];
    let tall =
        tall.map(|(format, channels, sample)| (format, smooth(Size::new(301 / channels, 900), channels, sample)));
    let files = exact_cases(Size::new(33, 17)).into_iter().chain(tall).enumerate().map(|(index, (format, image))| {
        Ok((format!("{index}.{}", format.extension()), encoded(&image, format)?, image))
    });
    for (name, difference) in differences_seen_by_others(&files.collect::<Result<Vec<_>>>()?)? {
        assert_eq!(difference, 0.0, "{name}");
    }
    Ok(())
}

fn other_programs_read_lossy_files() -> Result<()> {
    let metadata = Metadata::default();
    let mut files = Vec::new();
    for (format, layouts) in [(Format::Jpeg, &[1, 3][..]), (Format::WebP, &[3, 4]), (Format::Avif, &[1, 3, 4])] {
        for (&channels, subsampling) in
            layouts.iter().flat_map(|channels| Subsampling::ALL.map(|each| (channels, each)))
        {
            let image = smooth(Size::new(45, 301), channels, Sample::U8);
            let bytes =
                encoded_with(&image, &Encoding { subsampling, lossless: false, ..encoding(format, &metadata) })?;
            files.push((format!("{channels}-{subsampling:?}.{}", format.extension()), bytes, image));
        }
    }
    let deep = smooth(Size::new(45, 30), 3, Sample::U16);
    files.push(("deep.avif".into(), encoded(&deep, Format::Avif)?, deep));
    for (name, difference) in differences_seen_by_others(&files)? {
        assert!(difference < LOSSY_TOLERANCE, "{name} is {} levels off", difference * 255.0);
    }
    Ok(())
}

fn jpeg_strips_join_into_what_one_pass_gives() -> Result<()> {
    use libjpeg_turbo_rs::{PixelFormat, Subsampling::*, compress};
    let metadata = Metadata::default();
    for size in [Size::new(1, 1), Size::new(17, 32), Size::new(50, 33), Size::new(23, 1500), Size::new(65500, 33)] {
        for (subsampling, chroma) in
            [(Subsampling::Full, S444), (Subsampling::Half, S422), (Subsampling::Quarter, S420)]
        {
            let image = noise(size, 3, Sample::U8);
            let joined = encoded_with(&image, &Encoding { subsampling, ..encoding(Format::Jpeg, &metadata) })?;
            let whole = compress(&image.to_interleaved::<u8>(), size.width, size.height, PixelFormat::Rgb, 95, chroma)?;
            let [joined, whole] = [joined, whole].map(|file| io::decode(&file).unwrap().image.to_interleaved::<u8>());
            assert!(joined == whole, "{size} at {subsampling:?}");
        }
    }
    Ok(())
}

fn avif_keeps_channels_and_depth() -> Result<()> {
    let metadata = Metadata::default();
    for (channels, sample) in (1..=4).flat_map(|channels| [(channels, Sample::U8), (channels, Sample::U16)]) {
        for (size, subsampling) in
            [Size::new(1, 1), Size::new(67, 35)].into_iter().flat_map(|size| Subsampling::ALL.map(|each| (size, each)))
        {
            let image = smooth(size, channels, sample);
            let read =
                io::decode(&encoded_with(&image, &Encoding { subsampling, ..encoding(Format::Avif, &metadata) })?)?
                    .image;
            assert_eq!((read.channels(), read.sample()), (channels, sample));
            let difference = largest_difference(&values(&read), &values(&image));
            let is_subsampled = matches!(subsampling, Subsampling::Half | Subsampling::Quarter);
            assert!(
                difference < if is_subsampled { LOSSY_TOLERANCE } else { 4.0 / 255.0 },
                "{size}, {channels} channels of {sample} at {subsampling:?}: {difference} off"
            );
        }
    }
    Ok(())
}

/// These take quicker methods than small ones.
fn large_webp_files_keep_their_pixels() -> Result<()> {
    let metadata = Metadata::default();
    let mean_error = |image: &Image, lossless| {
        let file = encoded_with(image, &Encoding { lossless, ..encoding(Format::WebP, &metadata) })?;
        let [own, read] = [image, &io::decode(&file)?.image].map(Image::to_interleaved::<u8>);
        anyhow::Ok(
            own.iter().zip(read).map(|(own, read)| f64::from(own.abs_diff(read))).sum::<f64>() / own.len() as f64,
        )
    };
    let [small, large] = [Size::new(600, 400), Size::new(5000, 3300)].map(|size| smooth(size, 3, Sample::U8));
    assert_eq!(mean_error(&large, true)?, 0.0);
    let (thorough, quick) = (mean_error(&small, false)?, mean_error(&large, false)?);
    assert!(quick < 1.122 * thorough, "{quick} is over a decibel more than {thorough}");
    Ok(())
}

fn exr_stores_colour_multiplied_by_alpha() -> Result<()> {
    let image = image_from(Size::new(1, 1), 4, Sample::F32, |channel, _, _| [2.0, 1.0, -0.5, 0.25][channel]);
    let folder = Folder::new();
    let path = folder.save("a.exr", &image);
    assert_eq!(numbers(&peer("read.py", [&path])?[0]["values"]), [0.5, 0.25, -0.125, 0.25]);
    assert_eq!(values(&io::open(&path)?.image), values(&image));
    Ok(())
}

fn a_failed_write_leaves_nothing_and_keeps_what_was_there() -> Result<()> {
    use std::io::Write;
    let folder = Folder::new();
    let path = folder.write("kept", "old");
    let disk_fills = io::atomic::write::<()>(&path, true, |file| {
        file.write_all(&[0; 100_000])?;
        Err(std::io::Error::from(std::io::ErrorKind::StorageFull).into())
    });
    assert_says(&failure(disk_fills), &["kept", "storage"]);
    assert_says(&failure(io::atomic::write(&path, false, |_| Ok(()))), &["already exists"]);
    assert_eq!(std::fs::read_to_string(&path)?, "old");

    let overtaken = io::atomic::write(&folder.path("late"), false, |_| Ok(folder.write("late", "theirs")));
    assert_says(&failure(overtaken), &["already exists"]);
    assert_eq!(std::fs::read_to_string(folder.path("late"))?, "theirs");
    assert_eq!(std::fs::read_dir(folder.path(""))?.count(), 2);
    Ok(())
}
