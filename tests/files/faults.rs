//! Faults with files that other editors have shipped, tried through `halation apply`.

use std::path::Path;

use anyhow::Result;
use halation::pixels::{ColorSpace, Image, Sample, Size};

use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        all_eight_orientations_export_alike[Exiftool],
        adobe_rgb_converts_as_little_cms_does[Python],
        hidden_colour_never_bleeds,
        transparency_is_flattened_onto_the_background,
        every_16_bit_value_returns,
        extreme_floats_survive_and_a_nan_stays_local,
        counts_are_not_squeezed_into_integers[Python],
        linear_light_and_encoded_values_are_told_apart,
        sources_survive_an_export_into_their_own_folder,
        no_spelling_of_a_source_is_written_over,
        panoramas_export_or_name_the_limit,
        a_moved_look_up_table_is_an_error,
        any_file_name_works,
    ]
}

fn all_eight_orientations_export_alike() -> Result<()> {
    let (folder, width, height) = (Folder::new(), 70, 131);
    let upright = noise(Size::new(width, height), 4, Sample::U16);
    for orientation in 1..=8 {
        // Where the stored image's first row and first column lie, as the EXIF standard has it.
        let place = |x: usize, y: usize| match orientation {
            1 => (x, y),
            2 => (width - 1 - x, y),
            3 => (width - 1 - x, height - 1 - y),
            4 => (x, height - 1 - y),
            5 => (y, x),
            6 => (width - 1 - y, x),
            7 => (width - 1 - y, height - 1 - x),
            _ => (y, height - 1 - x),
        };
        let size = if orientation < 5 { upright.size() } else { upright.size().transposed() };
        let stored =
            image_from(size, 4, Sample::U16, |channel, x, y| upright.value(channel, place(x, y).0, place(x, y).1));
        tag(&folder.save("in.tif", &stored), &[&format!("-Orientation={orientation}"), "-Make=Acme"]);
        folder.run("apply in.tif -o out.png --overwrite", 0);
        assert!(values(&folder.open("out.png")) == values(&upright), "orientation {orientation}");
        assert_eq!(exiftool(&folder.path("out.png"))?["IFD0:Orientation"], 1);
    }
    Ok(())
}

fn adobe_rgb_converts_as_little_cms_does() -> Result<()> {
    let folder = Folder::new();
    let colors = [[60, 180, 60], [200, 120, 90], [30, 30, 30], [255, 255, 255]];
    let patches = image_from(Size::new(4, 1), 3, Sample::U8, |channel, x, _| colors[x][channel] as f32 / 255.0);
    let icc = moxcms::ColorProfile::new_adobe_rgb().encode()?;
    let tagged = folder.save("adobe.png", &Image { space: ColorSpace::from_icc(&icc)?, ..patches.clone() });

    folder.run("apply adobe.png -o srgb.png --profile srgb", 0);
    let converted = values(&folder.open("srgb.png"));
    let expected = numbers(&peer("read.py", [Path::new("--srgb"), &tagged])?[0]["values"]);
    assert!(largest_difference(&converted, &expected) < 1.01 / 255.0, "{converted:?} against {expected:?}");
    assert!(largest_difference(&converted, &values(&patches)) > 20.0 / 255.0);

    folder.run("apply adobe.png -o kept.tif", 0);
    let kept = folder.open("kept.tif");
    assert_eq!((values(&kept), kept.space.embedded_icc()), (values(&patches), Some(&icc[..])));
    Ok(())
}

fn red_beside_hidden_green() -> Image {
    image_from(
        Size::new(32, 16),
        4,
        Sample::U8,
        |channel, x, _| if x < 16 { [1.0, 0.0, 0.0, 1.0] } else { [0.0, 1.0, 0.0, 0.0] }[channel],
    )
}

fn hidden_colour_never_bleeds() -> Result<()> {
    let folder = Folder::new();
    folder.save("in.png", &red_beside_hidden_green());
    for edit in ["-f gaussian:sigma=3", "-f resize:scale=0.4", "--long-edge 13"] {
        folder.run(&format!("apply in.png -o out.png --overwrite {edit}"), 0);
        let pixels = values(&folder.open("out.png"));
        assert!(pixels.chunks(4).any(|pixel| pixel[3] > 0.0 && pixel[3] < 1.0));
        assert!(pixels.chunks(4).all(|pixel| pixel[3] == 0.0 || pixel[1] == 0.0), "{edit}");
    }
    Ok(())
}

fn transparency_is_flattened_onto_the_background() -> Result<()> {
    let folder = Folder::new();
    folder.save("in.png", &red_beside_hidden_green());
    for (option, expected) in [("", [1.0, 1.0, 1.0]), (" --background 0000ff", [0.0, 0.0, 1.0])] {
        folder.run(&format!("apply in.png -o out.jpg --overwrite{option}"), 0);
        let flat = folder.open("out.jpg");
        assert!(largest_difference(&[0, 1, 2].map(|channel| flat.value(channel, 28, 8)), &expected) < 0.01);
    }
    Ok(())
}

fn every_16_bit_value_returns() -> Result<()> {
    let folder = Folder::new();
    let ramp = image_from(Size::new(256, 256), 1, Sample::U16, |_, x, y| (y * 256 + x) as f32 / 65535.0);
    folder.save("in.png", &ramp);
    for rest in ["out.png", "out.tif", "twice.png -f invert -f invert"] {
        folder.run(&format!("apply in.png -o {rest}"), 0);
        assert!(
            folder.open(rest.split(' ').next().unwrap()).to_interleaved::<u16>().into_iter().eq(0..=u16::MAX),
            "{rest}"
        );
    }
    Ok(())
}

fn extreme_floats_survive_and_a_nan_stays_local() -> Result<()> {
    let folder = Folder::new();
    let image = image_from(Size::new(64, 64), 1, Sample::F32, |_, x, y| match (x, y) {
        (5, 5) => -5.0,
        (50, 5) => 1e6,
        (32, 40) => f32::NAN,
        _ => 0.5,
    });
    folder.save("in.tif", &image);
    for to in ["tif", "exr"] {
        folder.run(&format!("apply in.tif -o out.{to}"), 0);
        assert_eq!(largest_difference(&values(&folder.open(format!("out.{to}"))), &values(&image)), 0.0);
    }
    folder.run("apply in.tif -o blurred.tif -f gaussian:sigma=1", 0);
    for (index, value) in values(&folder.open("blurred.tif")).into_iter().enumerate() {
        assert!(value.is_finite() || ((index % 64).abs_diff(32) <= 6 && (index / 64).abs_diff(40) <= 6));
    }
    Ok(())
}

fn counts_are_not_squeezed_into_integers() -> Result<()> {
    let folder = Folder::new();
    peer("write.py", [folder.path("")])?;
    assert_says(&folder.run("apply grey-i2-strips.tif -o out.png", 1).stderr, &["rescale"]);
    let counts = values(&folder.open("grey-i2-strips.tif"));
    for name in ["out.tif", "out.exr"] {
        folder.run(&format!("apply grey-i2-strips.tif -o {name}"), 0);
        assert_eq!(numbers(&peer("read.py", [folder.path(name)])?[0]["values"]), counts);
    }
    Ok(())
}

fn linear_light_and_encoded_values_are_told_apart() -> Result<()> {
    let folder = Folder::new();
    for channels in [1, 3] {
        folder.save("in.png", &image_from(Size::new(2, 2), channels, Sample::U8, |_, _, _| 188.0 / 255.0));
        folder.run("apply in.png -o light.exr --overwrite", 0);
        assert!((folder.open("light.exr").value(0, 0, 0) - 0.5029).abs() < 1e-3);
        folder.run("apply in.png -o encoded.tif --depth 32 --overwrite", 0);
        assert!((folder.open("encoded.tif").value(0, 0, 0) - 188.0 / 255.0).abs() < 1e-6);
        for source in ["light.exr", "encoded.tif"] {
            folder.run(&format!("apply {source} -o back.png --depth 8 --profile srgb --overwrite"), 0);
            assert_eq!(values(&folder.open("back.png")), values(&folder.open("in.png")), "{source}");
        }
    }
    Ok(())
}

fn link(to: impl AsRef<Path>, at: impl AsRef<Path>) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(to, at);
    #[cfg(windows)]
    if to.as_ref().is_dir() {
        std::os::windows::fs::symlink_dir(to, at)
    } else {
        std::os::windows::fs::symlink_file(to, at)
    }
}

fn sources_survive_an_export_into_their_own_folder() -> Result<()> {
    for route in [
        "own/a.jpg own/a.png -o own",
        "own/a.png own/a.jpg -o link",
        "own -o own",
        "own -o link/",
        "link -o own/new/..",
    ] {
        let folder = Folder::new();
        let sources = [("own/a.jpg", 8), ("own/a.png", 9)]
            .map(|(name, side)| folder.save(name, &noise(Size::new(side, side), 3, Sample::U8)));
        let contents = || sources.each_ref().map(|path| std::fs::read(path).unwrap());
        let before = contents();
        link(folder.path("own"), folder.path("link"))?;
        folder.run(&format!("apply {route} --format jpg --overwrite"), 0);
        // A second run finds the first one's outputs, and does not take them for inputs.
        folder.run(&format!("apply {route} --format jpg --skip-existing"), 0);
        assert_eq!(folder.list("own"), ["a-jpg.jpg", "a-png.jpg", "a.jpg", "a.png"], "{route}");
        assert_eq!(["own/a-jpg.jpg", "own/a-png.jpg"].map(|name| folder.open(name).size().width), [8, 9]);
        assert!(contents() == before);
    }
    Ok(())
}

fn no_spelling_of_a_source_is_written_over() -> Result<()> {
    let folder = Folder::new();
    let [source, hald] = ["a.png", "hald.png"].map(|name| folder.save(name, &noise(Size::new(8, 8), 3, Sample::U8)));
    let before = std::fs::read(&source)?;
    link(&source, folder.path("soft.png"))?;
    std::fs::hard_link(&source, folder.path("hard.png"))?;
    for output in ["a.png", "./a.png", "soft.png", "hard.png", "new/../a.png", "hald.png"] {
        let said = folder.run(&format!("apply a.png -f lut3d:file=hald.png -o {output} --overwrite"), 1);
        assert_says(&said.stderr, &["is a source"]);
    }
    assert!([source, hald].iter().all(|path| std::fs::read(path).unwrap() == before));
    Ok(())
}

fn panoramas_export_or_name_the_limit() -> Result<()> {
    let folder = Folder::new();
    for size in [Size::new(30000, 8), Size::new(8, 30000)] {
        folder.save("in.png", &smooth(size, 3, Sample::U8));
        folder.run("apply in.png -o out.jpg --overwrite", 0);
        assert_eq!(folder.open("out.jpg").size(), size);
    }
    assert_says(&folder.run("apply in.png -o out.webp", 1).stderr, &["8x30000", "16383"]);
    folder.save("in.png", &smooth(Size::new(70000, 2), 3, Sample::U8));
    assert_says(&folder.run("apply in.png -o wide.jpg", 1).stderr, &["70000x2", "JPEG", "65500"]);
    assert_eq!(folder.list(""), ["in.png", "out.jpg"]);
    Ok(())
}

fn a_moved_look_up_table_is_an_error() -> Result<()> {
    let folder = Folder::new();
    folder.save("in.png", &noise(Size::new(4, 4), 3, Sample::U8));
    let table = folder.write("look.cube", crate::cube::CLEAN);
    chain(&["invert", "lut3d:file=x"]).with_files(|_| table.clone()).save(&folder.path("look.toml"))?;
    folder.run("apply in.png --chain look.toml -o first.png", 0);
    std::fs::rename(table, folder.path("elsewhere.cube"))?;
    assert_says(&folder.run("apply in.png --chain look.toml -o second.png", 1).stderr, &["step 2", "look.cube"]);
    assert!(!folder.path("second.png").exists());
    Ok(())
}

fn any_file_name_works() -> Result<()> {
    let (folder, image) = (Folder::new(), noise(Size::new(4, 4), 3, Sample::U8));
    let long = format!("{}.png", "x".repeat(251));
    let names =
        [Path::new("Źdźbło 写真/ä b.v2.png"), &not_unicode("png"), Path::new("{n} $(a) 'b' -c.PNG"), Path::new(&long)];
    for name in names {
        folder.save(Path::new("in").join(name), &image);
    }
    folder.run("apply in -o out", 0);
    for name in names {
        assert_eq!(values(&folder.open(Path::new("out").join(name))), values(&image));
        exits(folder.command().arg("info").arg(Path::new("in").join(name)), 0);
    }
    Ok(())
}
